# frozen_string_literal: true

module Pf2
  module Auto
    # Carries a profile across `exec`, leaving no file behind if the next program turns out not to be Ruby.
    class Luggage
      DESCRIPTORS = "/proc/self/fd/"

      # The profile at the path, or nil if it did not arrive.
      def self.claim(path)
        return unless File.file?(path)

        Profile.load(path).tap do
          IO.for_fd(Integer(File.basename(path))).close if path.start_with?(DESCRIPTORS)
        end
      rescue Error, SystemCallError
        nil
      end

      # The output has the profile already. If it cannot be read back, a nameless file is left open instead.
      def initialize(profile, output)
        @path = output.target
        return if output.format == :firefox && output.file?

        @file = File.open(Output.new_path(Spool.temporary_folder, :firefox), "wbx", 0o600)
        File.delete(@file.path)
        profile.write(@file, format: :firefox)
        @file.flush.close_on_exec = false
        @path = "#{DESCRIPTORS}#{@file.fileno}"
      end

      attr_reader :path

      def drop = @file&.close
    end
  end
end
