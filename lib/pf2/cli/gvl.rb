# frozen_string_literal: true

require_relative "report_command"

module Pf2
  module CLI
    # `pf2 gvl`
    class Gvl < ReportCommand
      USAGE = "[options] FILE..."
      EXAMPLES = ["pf2 gvl app.json.gz", "pf2 gvl --focus 'PostsController#fast' --by thread app.json.gz"].freeze

      private

      def define_options(parser)
        parser.on("--by KEY", "Group by thread or a label (default: endpoint, job or thread)") { options[:by] = _1 }
        define_filters(parser)
        define_output(parser)
      end

      def call(paths)
        profile = load_profile(*paths)
        show { Pf2::Report.gvl(profile, options) }
      end
    end
  end
end
