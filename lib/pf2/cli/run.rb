# frozen_string_literal: true

require_relative "session_flags"

module Pf2
  module CLI
    # `pf2 run`
    class Run < Command
      USAGE = "[options] -- COMMAND [ARGUMENT...]"
      EXAMPLES = [
        "pf2 run -- ruby script.rb",
        "pf2 run -o server.json.gz -- bundle exec puma",
        "pf2 run -o tests.html --time-mode cpu --interval-ms 1 -- rake test"
      ].freeze

      private

      def runs_a_program? = true

      def prepare = require_relative("../run")

      def define_options(parser)
        parser.on("-o", "--out FILE", "Where to write (default: a new file in this folder)") { @out = _1 }
        parser.on("--format NAME", "The format, if not the one that FILE's extension names") { @format = _1 }
        parser.on("-q", "--quiet", "Print neither the path nor the summary") { @env = { "PF2_QUIET" => "1" } }
        SessionFlags.define(parser, @options = {})
      end

      def call(command)
        usage_error("no command given") if command.empty?
        run = Pf2::Run.new(@options, out: @out, format: @format)
        status = run.call(command, env: @env || {})
        write(run)
        Child.exit_like(status)
      rescue Child::NotStarted => e
        Notice.say(e.message)
        e.status
      end

      # The command has run, so nothing that goes wrong here changes the exit status.
      def write(run)
        Thread.handle_interrupt(SignalException => :never) do
          profile = progress("Merging") { run.finish }
          next Notice.say("wrote no profile: #{why_empty(run)}") unless profile

          output = progress("Writing") { run.output.save(profile) }
          output.announce(profile, running: run.running) unless @env || Options.on?("PF2_QUIET")
        end
      rescue Error, SystemCallError => e
        Notice.say(e.message)
      end

      def why_empty(run)
        return "the Ruby processes are still running, and will write beside #{run.output.target}" if run.running.any?

        "the command started no Ruby that kept RUBYOPT, or it was killed before its first checkpoint"
      end
    end
  end
end
