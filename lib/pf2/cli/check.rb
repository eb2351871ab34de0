# frozen_string_literal: true

require_relative "session_flags"

module Pf2
  module CLI
    # `pf2 check`
    class Check < Command
      USAGE = "[options] FILE | [options] -- COMMAND [ARGUMENT...]"
      EXAMPLES = [
        "pf2 check --baseline main.json.gz branch.json.gz",
        "pf2 check --baseline bench.json.gz --update -- ruby bench.rb",
        "pf2 check --baseline bench.json.gz --runs 3 -- ruby bench.rb",
        "pf2 check --budget 'Report#rows=200ms' --budget 'total=50000 objects' -- ruby bench.rb"
      ].freeze

      def run(argv)
        dashes = argv.index("--")
        @command = dashes && argv.drop(dashes + 1)
        @settings = { budgets: [], options: {} }
        super(argv.take(dashes || argv.size))
      end

      private

      def prepare = require_relative("../check")

      def define_options(parser)
        parser.on("--baseline FILE", "The profile to compare with") { @settings[:baseline] = _1 }
        parser.on("--update", "Write the baseline instead of checking") { @update = true }
        parser.on("--budget METHOD=LIMIT", "The most that a method, or `total`, may take:",
                  "200ms, 1.5s, 10% or '5000 objects'") { @settings[:budgets] << budget(_1) }
        parser.on("--threshold PERCENT", "The slowdown to catch, as a share of the total (default: 10)") do |text|
          @settings[:threshold] = Float(text.strip.delete_suffix("%"), exception: false) || text
        end
        parser.on("--runs N", Integer, "Fail only if N runs in a row fail (default: 1)") { @settings[:runs] = _1 }
        parser.on("--machine-factor F", Float, "Use F in place of the calibration") { @settings[:machine_factor] = _1 }
        define_outputs(parser)
        SessionFlags.define(parser, @settings[:options])
      end

      def define_outputs(parser)
        parser.on("--artifacts DIR", "Leave the profile, pages and summary here",
                  "(default with a command: tmp/pf2)") { @settings[:artifacts] = _1 }
        parser.on("--summary FILE", "Append Markdown here (default: $GITHUB_STEP_SUMMARY)") { @settings[:summary] = _1 }
        parser.on("--json", "Print JSON") { @settings[:json] = true }
      end

      # A method's name can hold "=" too, as in `Post#title=` and `Money#==`.
      def budget(text)
        method, _, limit = text.rpartition("=")
        method.empty? ? usage_error("--budget takes METHOD=LIMIT, not #{text.inspect}") : [method, limit]
      end

      def call(paths)
        usage_error("give either a profile or a command after --") if @command && (@command.empty? || paths.any?)
        check = Pf2::Check.new(**(@command ? { artifacts: Pf2::Check::ARTIFACTS } : {}), **@settings)
        subject = @command ? check.command(@command) : given(expect_files(paths, 1).first)
        return check.call(subject) ? 0 : 1 unless @update

        check.update(subject)
        0
      end

      def given(path)
        profile = load_profile(path)
        -> { profile }
      end
    end
  end
end
