# frozen_string_literal: true

module Pf2
  module CLI
    # `pf2 report`
    class Report < Command
      USAGE = "[options] FILE..."
      EXAMPLES = [
        "pf2 report -o app.html app.json.gz",
        "pf2 report -o all.pb.gz worker-*.json.gz",
        "pf2 report --format collapsed app.json.gz | grep Cart"
      ].freeze

      private

      def define_options(parser)
        parser.on("-o", "--output FILE", "--out", "Where to write (default: standard output)") { @output = _1 }
        parser.on("-f", "--format NAME", "firefox, pprof, collapsed, speedscope, html or text",
                  "(default: what FILE's extension names, or else firefox)") { @format = _1.strip.downcase.to_sym }
      end

      def call(paths)
        output = @output.nil? || @output == "-" ? $stdout : @output
        check(output, paths)
        profile = load_profile(*paths)
        output == $stdout ? print_profile(profile) : progress("Writing") { profile.write(output, format: @format) }
        0
      end

      def check(output, paths)
        destination = Destination.check(output, @format)
        usage_error("pprof is binary, so give -o FILE") if @format == :pprof && output == $stdout && $stdout.tty?
        refuse_to_replace(paths, output) unless output == $stdout || %i[firefox pf2prof].include?(destination.format)
        mention_default(destination)
      end

      # Whoever asks for flame.svg or top.csv does not expect JSON in it.
      def mention_default(destination)
        extension = File.extname(destination.path.to_s.b.downcase.delete_suffix(".gz"))
        return if @format || destination.format != :firefox || ["", ".json"].include?(extension)

        Notice.say("FILE's extension names no format, so it gets Firefox JSON (see `pf2 report --help`)")
      end

      # By way of a string, so that a reader that has had enough, such as `head`, is no error.
      def print_profile(profile)
        require "stringio"
        buffer = StringIO.new(+"").binmode
        progress("Writing") { profile.write(buffer, format: @format) }
        $stdout.binmode.write(buffer.string)
      end
    end
  end
end
