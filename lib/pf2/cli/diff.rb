# frozen_string_literal: true

require_relative "report_command"

module Pf2
  module CLI
    # `pf2 diff`
    class Diff < ReportCommand
      USAGE = "[options] BEFORE AFTER"
      EXAMPLES = [
        "pf2 diff before.json.gz after.json.gz",
        "pf2 diff --units 1000,1500 before.json.gz after.json.gz",
        "pf2 diff -o diff.html before.json.gz after.json.gz"
      ].freeze

      private

      def define_options(parser)
        parser.on("-o", "--output FILE", "--out", "Also write a differential flame graph to FILE.html") do |path|
          @page = path.match?(/\.html?\z/i) ? path : usage_error("-o writes a page, so FILE must end in .html")
        end
        parser.on("--per LABEL", "Divide by the spans with this label, or by nothing with `run`",
                  "(default: by requests or jobs, if both profiles have them)") { options[:per] = _1 }
        parser.on("--units A,B", Array, "Divide by these amounts of work") { options[:units] = units(_1) }
        define_filters(parser)
        define_output(parser)
      end

      def units(amounts)
        usage_error("--units takes two numbers, such as 1000,1500") unless amounts.size == 2
        amounts.map { positive(Float(_1, exception: false)) }
      end

      def call(paths)
        before, after = expect_files(paths, 2).map { load_profile(_1) }
        File.binwrite(@page, progress("Drawing") { Pf2::Report.diff_page(before, after, options) }) if @page
        show { Pf2::Report.diff(before, after, options) }
      end
    end
  end
end
