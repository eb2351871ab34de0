# frozen_string_literal: true

module Pf2
  class Middleware
    # Profiles single requests. Those in flight share one session, which runs only while it is needed, and each is cut
    # out of a snapshot of it.
    class Captures
      HISTORY_SECONDS = 60

      def initialize(dir: "tmp/pf2", max_dir_mb: 100, secret: nil, every: nil, slower_than_ms: nil, **options, &block)
        @triggers = Triggers.new(secret:, every:, slower_than_ms:, &block)
        @folder = Folder.new(dir, max_mb: max_dir_mb)
        @options = Options.check(history: HISTORY_SECONDS, **options, children: false)
        @lock = Mutex.new
        @in_flight = 0
      end

      # If this request is to be recorded, starts to, and returns what to call with the Request and its duration.
      def begin(env)
        demanded = Trouble.contain("authorise a profile") { @triggers.demanded?(env) }
        return unless demanded || @triggers.turn?

        session = Trouble.contain("profile a request") { enter } or return
        lambda do |request, duration_ms|
          Trouble.contain("save a request's profile") do
            save(session.snapshot, request, duration_ms) if demanded || @triggers.keep?(duration_ms)
          ensure
            leave
          end
        end
      end

      private

      def enter
        @lock.synchronize do
          # No session runs on in a forked worker.
          unless @session&.running?
            @session = Session.new(**@options).start
            @in_flight = 0
          end
          @in_flight += 1
          @session
        end
      end

      def leave
        @lock.synchronize { @session&.stop if (@in_flight -= 1).zero? && !@triggers.continuous? }
      end

      def save(snapshot, request, duration_ms)
        profile = Requests.cut(snapshot, Process.pid, request.id)
        raise Error, "its span did not fit into max_memory_mb" unless profile

        @folder.save(profile, "#{request.endpoint}-#{duration_ms.round}ms-#{Process.pid}-#{request.id}")
      end
    end
  end
end
