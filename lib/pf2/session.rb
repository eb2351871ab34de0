# frozen_string_literal: true

require_relative "options"

module Pf2
  # One recording. Sessions may overlap or nest, each with its own threads and options, and may be started again.
  class Session
    # Holds running sessions, which the program need not keep.
    RUNNING = {}.compare_by_identity # rubocop:disable Style/MutableConstant
    private_constant :RUNNING

    # Every option, as a frozen Hash.
    attr_reader :options
    alias configuration options

    def initialize(**options)
      @options = Options.check(**options)
      @recorder = Recorder.new(@options.merge(checkpoint: nil))
    end

    def running? = @recorder.running?

    def start
      raise Error, "this session is already running" if running?

      @recorder.start
      RUNNING[self] = true
      self
    end

    # Ends the recording and returns its Profile.
    def stop
      recorder.stop
    ensure
      RUNNING.delete(self)
    end

    # Leaves the time until `resume` out of the profile.
    def pause = tap { recorder.pause }
    def resume = tap { recorder.resume }

    # The Profile so far. With `reset`, the next one begins exactly where this one ends.
    def snapshot(reset: false) = recorder.snapshot(reset)

    # Forgets what has been recorded, and goes on recording.
    def reset = tap { snapshot(reset: true) }

    private

    def recorder = running? ? @recorder : raise(Error, "this session is not running")
  end
end
