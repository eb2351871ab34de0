# frozen_string_literal: true

module Pf2
  class Watch
    # Where the report goes at exit.
    class Output
      FORMATS = %i[text json].freeze

      def self.check_format(format)
        FORMATS.find { _1.name.casecmp?(format.to_s) } or
          raise ArgumentError, "format must be :text or :json, not #{format.inspect}"
      end

      def initialize(out, format)
        @pid = Process.pid
        if out.is_a?(String) || (out.respond_to?(:to_path) && !out.respond_to?(:puts))
          @path = writable(File.expand_path(out))
        elsif out
          @io = out.respond_to?(:write) ? out : raise(ArgumentError, "out must be a path or an IO, not #{out.inspect}")
        end
        @format = Output.check_format(format || (@path&.match?(/\.json\z/i) ? :json : :text))
      end

      def forked? = Process.pid != @pid

      def write(watch)
        report = watch.report(format: @format)
        @path ? File.write(path, report) : (@io || $stderr).write(report)
      rescue SystemCallError, IOError => e
        $stderr.write("pf2: cannot write the watch's report (#{e.message}), so here it is:\n", report)
      end

      private

      def path = forked? ? @path.sub(%r{(\.[^./]+)?\z}) { ".#{Process.pid}#{_1}" } : @path

      def writable(path)
        folder = File.dirname(path)
        writable = File.exist?(path) ? File.writable?(path) : File.directory?(folder) && File.writable?(folder)
        return path if writable && !File.directory?(path)

        raise Error, "cannot write the watch's report to #{path}: it must be a file in a folder that can be written"
      end
    end
  end
end
