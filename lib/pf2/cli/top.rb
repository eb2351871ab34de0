# frozen_string_literal: true

require_relative "report_command"

module Pf2
  module CLI
    # `pf2 top`
    class Top < ReportCommand
      USAGE = "[options] FILE..."
      EXAMPLES = [
        "pf2 top app.json.gz",
        "pf2 top --by endpoint app.json.gz",
        "pf2 top --label endpoint=PostsController#index --state running,gc app.json.gz",
        "pf2 top --callers 'String#gsub' app.json.gz",
        "pf2 top --spans --by sql app.json.gz"
      ].freeze

      private

      def define_options(parser)
        parser.on("--by KEY", "Time by thread, gem or a label such as endpoint") { options[:by] = _1 }
        parser.on("--callers FRAME", "The lines that called a frame") { options[:callers] = _1 }
        parser.on("--callees FRAME", "What a frame called") { options[:callees] = _1 }
        parser.on("--spans", "Spans: count, total, self, p50 and p99") { options[:spans] = true }
        parser.on("--markers", "Marks, GC pauses, loaded files and counters") { options[:markers] = true }
        parser.on("--allocations", "Allocated or retained objects") { options[:allocations] = true }
        define_filters(parser)
        define_output(parser)
      end

      def call(paths)
        views = options.keys & %i[spans markers allocations]
        views << (options.keys & %i[callers callees]).first
        usage_error("#{views.compact.map { "--#{_1}" }.join(" and ")} are separate views") if views.compact.size > 1
        profile = load_profile(*paths)
        show { profile.top(**options) }
      end
    end
  end
end
