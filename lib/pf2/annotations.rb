# frozen_string_literal: true

# Annotations put a program's own events on the timeline. `data` is a Hash, usually written as keywords; it is not
# declared as such so that a call without any allocates nothing.
module Pf2
  class << self
    # Whether a session or an outside tracer would see an annotation.
    def recording? = Tracker.wanted?

    # An instant.
    def mark(name, data = nil)
      Tracker.mark(name, data) if Tracker.wanted?
    end

    # An interval around the block, whose value it returns. The block gets `data`, and may add to it.
    def span(name, data = nil)
      start = Tracker.begin_span(name, nil, true) if Tracker.wanted?
      yield data
    ensure
      Tracker.end_block(start, data) if start
    end

    def begin_span(name, data = nil)
      Tracker.begin_span(name, data, false) if Tracker.wanted?
      nil
    end

    # Ends this fiber's latest `begin_span`.
    def end_span
      Tracker.end_span if Tracker.wanted?
    end

    # An interval from `started_ns`, a reading of CLOCK_MONOTONIC, until now. It may have begun on another fiber.
    def span_since(started_ns, name, data = nil)
      Tracker.span_since(started_ns, name, data) if Tracker.wanted?
    end

    # A reading on a counter track.
    def count(name, value)
      Tracker.count(name, value) if Tracker.wanted?
    end
  end
end
