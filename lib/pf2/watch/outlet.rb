# frozen_string_literal: true

require_relative "../notice"

module Pf2
  class Watch
    # Where the report goes at exit.
    class Outlet
      FORMATS = %i[text json].freeze

      def self.check_format(format)
        FORMATS.find { _1.name.casecmp?(format.to_s) } or
          raise ArgumentError, "format must be :text or :json, not #{format.inspect}"
      end

      def initialize(out, format)
        if out.is_a?(String) || (out.respond_to?(:to_path) && !out.respond_to?(:puts))
          @path = writable(File.expand_path(out))
        elsif out
          @io = out.respond_to?(:write) ? out : raise(ArgumentError, "out must be a path or an IO, not #{out.inspect}")
        end
        @format = Outlet.check_format(format || (@path&.match?(/\.json\z/i) ? :json : :text))
      end

      # The suffix goes before a file's extension.
      def write(watch, suffix: "")
        report = watch.report(format: @format)
        return File.write(@path.sub(%r{(\.[^./]+)?\z}) { suffix + _1 }, report) if @path

        # The program may have replaced `$stderr` and not put it back.
        (@io || STDERR).write(report) # rubocop:disable Style/GlobalStdStream
      rescue SystemCallError, IOError => e
        Notice.say("cannot write the watch's report (#{e.message}), so here it is:\n#{report}")
      end

      private

      def writable(path)
        folder = File.dirname(path)
        writable = File.exist?(path) ? File.writable?(path) : File.directory?(folder) && File.writable?(folder)
        return path if writable && !File.directory?(path)

        raise Error, "cannot write the watch's report to #{path}: it must be a file in a folder that can be written"
      end
    end
  end
end
