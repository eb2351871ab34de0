# frozen_string_literal: true

module Pf2
  module Serve
    # The profiles that `pf2 serve` has on offer: the live one, recordings, and single requests.
    class Library
      # `profile` is nil until its time is up.
      Recording = Struct.new(:id, :seconds, :unix_ms, :profile)

      FRESH_SECONDS = 1
      MAX_RECORDINGS = 5
      MAX_OPENED_REQUESTS = 20

      attr_reader :recordings

      def initialize(run, roster)
        @run = run
        @roster = roster
        @lock = Mutex.new
        @stale_at = 0
        @recordings = []
        @requests = {}
      end

      def ended? = @run.nil?
      def process_count = ended? ? 0 : @roster.size

      # Takes the command's last profile, and returns it.
      def finish
        @lock.synchronize do
          run = @run
          @run = nil
          @snapshot = run&.finish
        end
      end

      def live = snapshot&.then { Requests.tidy(_1, nil) }
      def slowest_requests(limit) = snapshot&.then { Requests.slowest(_1, limit) } || []
      def recording(id) = @recordings.find { _1.id == id }&.profile

      # A request that has been opened stays available after it has left the history.
      def request(pid, id)
        found = @requests[[pid, id]] || (@snapshot || snapshot)&.then { Requests.cut(_1, pid, id) } or return
        @requests.shift if @requests.size > MAX_OPENED_REQUESTS
        @requests[[pid, id]] = found
      end

      def record(seconds)
        recording = Recording.new((@recordings.last&.id || 0) + 1, seconds, Time.now.to_f * 1000)
        @recordings = [*@recordings, recording].last(MAX_RECORDINGS)
        Thread.new do
          sleep seconds
          recording.profile = snapshot(fresh: true)&.then { Requests.tidy(_1, recording.unix_ms) }
        ensure
          @recordings -= [recording] unless recording.profile
        end
        recording
      end

      private

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

      def snapshot(fresh: false)
        @lock.synchronize do
          if @run && (fresh || now >= @stale_at)
            @roster.call
            @snapshot = @run.snapshot
            @stale_at = @snapshot ? now + FRESH_SECONDS : 0
          end
          @snapshot
        end
      end
    end
  end
end
