# frozen_string_literal: true

require_relative "report_command"

module Pf2
  module CLI
    # `pf2 annotate`
    class Annotate < ReportCommand
      USAGE = "[options] FILE..."
      EXAMPLES = ["pf2 annotate app.json.gz", "pf2 annotate -d ~/src/shop --focus 'Cart#total' server.json.gz"].freeze

      private

      def define_options(parser)
        parser.on("-d", "--source-directory DIR", "Where the source is, if it has moved") do |folder|
          options[:source_directory] = File.directory?(folder) ? folder : usage_error("#{folder} is not a folder")
        end
        parser.on("--libraries", "Show the files of gems and of Ruby too") { options[:libraries] = true }
        parser.on("--full", "Show whole files") { options[:full] = true }
        define_filters(parser)
        define_output(parser, json: false)
      end

      def call(paths)
        profile = load_profile(*paths)
        show { Pf2::Report.annotate(profile, options) }
      end
    end
  end
end
