# frozen_string_literal: true

require_relative "pf2/version"
require_relative "pf2/extension"
require_relative "pf2/annotations"
require_relative "pf2/labels"
require_relative "pf2/notice"
require_relative "pf2/profile"
require_relative "pf2/session"

# A sampling profiler for CRuby.
module Pf2
  autoload :Dump, "#{__dir__}/pf2/dump"
  autoload :Lifecycle, "#{__dir__}/pf2/lifecycle"
  autoload :Middleware, "#{__dir__}/pf2/middleware"
  autoload :Output, "#{__dir__}/pf2/output"
  autoload :Push, "#{__dir__}/pf2/push"
  autoload :Watch, "#{__dir__}/pf2/watch"

  class << self
    # Starts the default session, and returns it.
    def start(**options)
      # A forked worker may start its own, whatever its parent was doing.
      if running? && !@session.inherited?
        raise Error, "the default session is already running; use Pf2::Session.new for a second one"
      end

      @session = Session.new(**options).start
    end

    # Stops the default session, and returns its Profile.
    def stop
      raise Error, "Pf2.stop needs a Pf2.start first" unless running?

      @session.stop
    end

    def running? = @session&.running? || false

    # Profiles the block in a session of its own, and returns the Profile. It is written to `out`, a path or an IO,
    # even if the block raises.
    def profile(out: nil, format: nil, **options)
      raise ArgumentError, "Pf2.profile needs a block" unless block_given?

      session = Session.new(**options)
      output = output_for(out, format)
      session.start
      begin
        yield
      ensure
        profile = conclude(session, output)
      end
      profile
    end

    def watch(...) = Watch.new(...)
    def push(...) = Push.start(...)
    def dump_on(...) = Dump.install(...)

    private

    def output_for(out, format)
      return unless out || format

      OnDemand.load("output")
      output = Output.checked(out || File::NULL, format)
      output if out
    end

    # A child that was forked without a block leaves the profiled block too, and must not write over its parent's file.
    def conclude(session, output)
      return unless session.running?

      output = output&.beside(Spool::Part.new_name) if session.inherited?
      # A timeout waits until the file is written. A stream may never take its profile, so nothing waits for that.
      Thread.handle_interrupt(output&.file? ? { Object => :never } : {}) do
        session.stop.tap { output&.save(_1) unless session.handed_in? }
      end
    end
  end
end

require_relative "pf2/rails" if defined?(Rails::Railtie)
