# frozen_string_literal: true

require_relative "pf2/version"
require_relative "pf2/extension"
require_relative "pf2/session"

# A sampling profiler for CRuby.
module Pf2
  autoload :Middleware, "#{__dir__}/pf2/middleware"

  class << self
    # Starts the default session, and returns it.
    def start(**options)
      raise Error, "Pf2.start was already called; use Pf2::Session.new for a second profile" if running?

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
      Destination.check(out, format) if out
      session.start
      begin
        yield
      ensure
        profile = session.stop
        profile.write(out, format:) if out
      end
      profile
    end
  end
end
