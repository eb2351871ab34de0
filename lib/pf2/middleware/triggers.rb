# frozen_string_literal: true

require_relative "../secret"

module Pf2
  class Middleware
    # Decides which requests get a profile of their own.
    class Triggers
      HEADER = "HTTP_X_PF2_PROFILE"
      PARAMETER = /(?:\A|&)pf2(?:[=&]|\z)/n
      # When a server is in trouble every request is slow, and saving them all would make it worse.
      MAX_SAVES_PER_MINUTE = 60

      def initialize(secret: nil, every: nil, slower_than_ms: nil, &authorize)
        check(:secret, secret, "a String") { _1.is_a?(String) }
        check(:every, every, "a whole number from 1") { _1.is_a?(Integer) && _1.positive? }
        check(:slower_than_ms, slower_than_ms, "a number from 0") { _1.is_a?(Numeric) && _1 >= 0 }
        @secret = (Secret.new(secret.strip) if secret && !secret.strip.empty?)
        @authorize = authorize
        @every = every || (1 if slower_than_ms)
        @slower_than_ms = slower_than_ms || 0
        @seen = 0
        @saves = []
      end

      # Whether every request must be recorded, in case it turns out slow.
      def continuous? = @every == 1

      # Whether the request asks for a profile, and may have one.
      def demanded?(env)
        return false unless (@secret || @authorize) && asks?(env)

        (!@secret || @secret.matches?(env[HEADER])) && (!@authorize || @authorize.call(env))
      end

      def turn? = @every ? ((@seen += 1) % @every).zero? : false

      # Whether to keep the profile of a request that did not ask for it.
      def keep?(duration_ms)
        return false if duration_ms < @slower_than_ms

        now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        @saves = @saves.drop_while { _1 < now - 60 }
        return @saves.push(now).any? if @saves.size < MAX_SAVES_PER_MINUTE

        Trouble.report("keep every profile", "more than #{MAX_SAVES_PER_MINUTE} requests qualified within a minute")
        false
      end

      private

      def asks?(env) = env.key?(HEADER) || (!@secret && env["QUERY_STRING"].to_s.b.match?(PARAMETER))

      def check(name, value, expected)
        return if value.nil? || yield(value)

        raise ArgumentError, "#{name} must be #{expected}, not #{name == :secret ? value.class : value.inspect}"
      end
    end
  end
end
