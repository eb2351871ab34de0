# frozen_string_literal: true

require_relative "on_demand"
require_relative "options"

module Pf2
  # One recording. Sessions may overlap or nest, each with its own threads and options, and may be started again.
  #
  # A forked child goes on with a copy of the session, which starts empty. What it records is merged into the profile of
  # the process that started the session.
  class Session
    # Every option, as a frozen Hash.
    attr_reader :options
    alias configuration options

    def initialize(**options)
      @options = Options.check(**options)
      OnDemand.load("family")
      OnDemand.load("lifecycle")
      OnDemand.load("vm_events")
    end

    def running? = @recorder&.running? || false

    # Whether this is a forked child's copy of the session.
    def inherited? = @inherited || false

    # Whether this child's profile has reached the process that started the session.
    def handed_in? = @handed_in || false

    def start
      raise Error, "this session is already running" if running?

      @paused = @inherited = @handed_in = false
      @family = new_family
      record
      Lifecycle.subscribe(self)
      self
    end

    # Ends the recording and returns its Profile.
    def stop
      Thread.handle_interrupt(Object => :never) do
        stopping = recorder
        Lifecycle.unsubscribe(self)
        own = stopping.stop
        @handed_in = @family.hand_in(own)
        @family.close(own)
      end
    end

    # Leaves the time until `resume` out of the profile.
    def pause
      recorder.pause
      @paused = true
      self
    end

    def resume
      recorder.resume
      @paused = false
      self
    end

    # The Profile so far. With `reset`, the next one begins exactly where this one ends.
    def snapshot(reset: false)
      own = recorder.snapshot(reset)
      reset ? @family.take(own) : @family.view(own)
    end

    # Forgets what has been recorded, and goes on recording.
    def reset = tap { snapshot(reset: true) }

    # Shows a child's profile so far to the process that merges it, without waiting for the next checkpoint.
    def checkpoint
      Lifecycle.exclusively { @family.show(@recorder.snapshot(false)) if running? && @family.member? }
      self
    end

    private

    def new_family = Family.new(options)

    def recorder = running? ? @recorder : raise(Error, "this session is not running")

    def record
      @recorder = Recorder.new(options.merge(checkpoint: @family.checkpoint))
      @recorder.start
      @recorder.pause if @paused
    end

    # A child has no thread but the one that forked.
    def follows_fork? = options[:children] && (options[:threads] == :all || options[:threads].include?(Thread.current))

    def before_fork
      return unless follows_fork?

      @family.open
      @family.discard unless running? # Another thread has stopped the session meanwhile.
    end

    def after_fork
      @inherited = true
      Recorder.remove_hooks
      return Lifecycle.unsubscribe(self) unless follows_fork?

      @family.join
      record
    end

    def before_end(reason)
      return @family.discard if reason == :exit && !@family.member?
      return unless running?

      @interrupted_by = reason
      own = @recorder.stop
      return if @family.hand_in(own)

      @family.keep(reason == :exec ? @family.close(own) { nil } : own)
    end

    def carry_on
      return unless (reason = @interrupted_by)

      @interrupted_by = nil
      if @family.member? then @family.join
      elsif reason == :exec then @family.reopen
      end
      record
    end
  end
end
