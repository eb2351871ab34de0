# frozen_string_literal: true

require_relative "notice"

module Pf2
  # Keeps pf2's own failures away from the requests of a server.
  module Trouble
    QUIET_SECONDS = 60

    @quiet_until = {}

    class << self
      # The block's value, or nil after a warning if it raises.
      def contain(activity)
        yield
      rescue StandardError => e
        report(activity, e.message)
      end

      # Warns, at most once a minute for each activity.
      def report(activity, cause)
        now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        return if now < @quiet_until.fetch(activity, now)

        @quiet_until[activity] = now + QUIET_SECONDS
        Notice.say("could not #{activity}: #{cause.scrub.gsub(/[[:cntrl:]]+/, " ")}")
        nil
      end
    end
  end
end
