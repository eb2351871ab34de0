# frozen_string_literal: true

require "fileutils"

module Pf2
  class Middleware
    # Holds the newest profiles that fit into its size. Several processes may share one.
    class Folder
      # Only files with names like these are ever deleted.
      OWN_FILES = "request-#{"[0-9]" * 8}T*.json.gz".freeze

      def initialize(path, max_mb:)
        unless max_mb.is_a?(Numeric) && max_mb.positive?
          raise ArgumentError, "max_dir_mb must be a number above 0, not #{max_mb.inspect}"
        end

        @path = File.expand_path(path)
        @max_bytes = max_mb * 1024 * 1024
      end

      def save(profile, title)
        words = title.scrub.scan(/[A-Za-z0-9]+/).join("-")
        name = "request-#{Time.now.utc.strftime("%Y%m%dT%H%M%S.%L")}-#{words[-150..] || words}.json.gz"
        FileUtils.mkdir_p(@path)
        profile.write(File.join(@path, name))
        trim
      end

      private

      def trim
        total = 0
        Dir.glob(OWN_FILES, base: @path).reverse_each.with_index do |name, newer|
          file = File.join(@path, name)
          total += File.size?(file).to_i
          FileUtils.rm_f(file) if total > @max_bytes && newer.positive?
        end
      end
    end
  end
end
