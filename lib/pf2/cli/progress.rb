# frozen_string_literal: true

module Pf2
  module CLI
    # A line on a terminal's stderr that counts the seconds of long work, and is erased afterwards.
    module Progress
      TICK_SECONDS = 0.5
      ERASE_LINE = "\r\e[K"

      def self.show(activity)
        return yield unless $stderr.tty? && ENV["TERM"] != "dumb"

        done = Thread::Queue.new
        ticker = Thread.new { count_seconds(activity, done) }
        yield
      ensure
        done&.push(true)
        ticker&.join
      end

      def self.count_seconds(activity, done)
        ticks = 0
        until done.pop(timeout: TICK_SECONDS)
          ticks += 1
          $stderr.write("#{ERASE_LINE}#{activity}... #{(ticks * TICK_SECONDS).floor} s")
        end
        $stderr.write(ERASE_LINE) if ticks.positive?
      end
      private_class_method :count_seconds
    end
  end
end
