# frozen_string_literal: true

require_relative "../trouble"

module Pf2
  class Push
    # The profiles that wait for the server. When it is full the oldest are dropped.
    class Outbox
      Parcel = Data.define(:pprof, :from, :to)
      # `final` says that trying the same profile again would not help.
      Failure = Data.define(:cause, :final)

      MAX_PARCELS = 30
      MAX_BYTES = 8 * 1024 * 1024
      MAX_DELAY_SECONDS = 300

      def initialize(target, first_delay:)
        @target = target
        @first_delay = first_delay
        @parcels = []
        @counts = { sent: 0, dropped: 0, failures: 0 }
        @delay = @next_try = 0
      end

      def stats = @counts.merge(waiting: @parcels.size)

      def <<(parcel)
        @parcels << parcel
        remove(:dropped) while @parcels.size > MAX_PARCELS || @parcels.sum { _1.pprof.bytesize } > MAX_BYTES
      end

      # Uploads until one fails. After that, only an `impatient` call tries again before the delay is over.
      def deliver(uploader, impatient:)
        while (parcel = @parcels.first) && (impatient || now >= @next_try)
          failure = uploader.call(parcel)
          return fail_with(failure) if failure

          remove(:sent)
          @delay = @next_try = 0
        end
      end

      private

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

      def remove(fate)
        @parcels.shift
        @counts[fate] += 1
      end

      def fail_with(failure)
        @counts[:failures] += 1
        failure.final ? remove(:dropped) : back_off
        Trouble.report("push to #{@target}", "#{failure.cause} (#{@counts[:dropped]} profiles dropped)")
      end

      # The jitter keeps a fleet from coming back all at once. It leaves the program's own random numbers alone.
      def back_off
        @delay = (@delay * 2).clamp(@first_delay, [@first_delay, MAX_DELAY_SECONDS].max)
        @next_try = now + (@delay * Random.new.rand(0.5..1.0))
      end
    end
  end
end
