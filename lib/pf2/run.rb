# frozen_string_literal: true

require_relative "../pf2"
require_relative "auto/handoff"
require_relative "child"
require_relative "family"
require_relative "output"

module Pf2
  # Profiles a command and every Ruby process under it, from a process that is not profiled itself.
  class Run
    # After a signal, how long processes that are ending together with the command get to hand in their profiles.
    GRACE_S = 1

    # The file that `finish` leaves to the caller to write. Processes that outlive the command write theirs beside it.
    attr_reader :output

    # The Spool::Parts of the processes that were still running at `finish`.
    attr_reader :running

    # `given` holds the options to set for the command. The PF2_* variables supply the rest.
    def initialize(given, out: nil, format: nil)
      raise Error, "cannot profile here: #{Extension.obstacle}" if Extension.obstacle

      @given = given
      @options = Options.check(**Options.from_env, **given)
      @output = Output.typed(out || Options.text("PF2_OUT"), format || Options.text("PF2_FORMAT"))
      @family = Family.new(@options)
      @running = []
      rehearse
    end

    # Runs the command to its end and returns its Process::Status. Each profiled process also loads `requires`.
    def call(command, env: {}, requires: [], &block)
      @family.open
      @child = Child.new(command, environment(requires).merge(env))
      status = @child.run(&block)
      wait_for_the_rest if signals.any? || status.signaled?
      status
    ensure
      @family.discard unless status
    end

    # The names of the signals that came while the command ran.
    def signals = @child&.signals || []

    # The Profile so far, or nil if there is none yet.
    def snapshot = @family.view

    # The whole Profile, or nil if no process left one. Removes the temporary files.
    def finish = @family.close { @running = output.save_checkpoints(_1) }

    private

    # What only this machine can refuse is better refused before the command starts.
    def rehearse
      return unless @options.values_at(:event, :tracepoints).any? || @options[:unwinder] != :framehop

      Session.new(**@options).start.stop
    end

    def environment(requires)
      spool = @family.spool.path
      extensions = $LOADED_FEATURES.find { _1.end_with?(Platform.extension) }.delete_suffix("/#{Platform.extension}")
      { "PF2_RUN" => [spool, extensions, *requires].join("\n") }
        .merge(Options.to_env(@given), Auto::Handoff.first(output).with(spool:).to_env, injection)
    end

    # RUBYOPT cannot quote a space, so such a path goes by way of RUBYLIB.
    def injection
      lib = File.dirname(__dir__)
      return prefixed("RUBYOPT", "-r#{lib}/pf2/injected", " ") unless lib.match?(/\s/)

      prefixed("RUBYOPT", "-rpf2/injected", " ").merge(prefixed("RUBYLIB", lib, ":"))
    end

    def prefixed(variable, value, separator) = { variable => [value, *ENV.fetch(variable, nil)].join(separator) }

    def wait_for_the_rest
      (GRACE_S * 50).times { @family.spool.parts.all?(&:final?) ? break : sleep(0.02) }
    end
  end
end
