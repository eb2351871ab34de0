# frozen_string_literal: true

require_relative "../options"

module Pf2
  module CLI
    # A flag for each of a session's options.
    module SessionFlags
      FLAGS = {
        time_mode: ["--time-mode MODE", "wall (the default), cpu or process_cpu"],
        interval_ms: ["--interval-ms MS", "Time between samples, 0.1 to 1000 (default: 4)"],
        threads: ["--threads WHICH", "all (the default) or main"],
        native: ["--[no-]native", "Record native frames (default: yes)"],
        unwinder: ["--unwinder NAME", "framehop (the default) or backtrace"],
        children: ["--[no-]children", "Follow child processes (default: yes)"],
        history: ["--history SECONDS", "Keep only the last so many seconds"],
        max_memory_mb: ["--max-memory-mb MB", "Coarsen the timeline beyond this, per process (default: 64)"],
        allocations: ["--allocations N", "Sample one in N allocations"],
        retained: ["--[no-]retained", "Keep only the allocations still alive at the end"],
        event: ["--event NAMES", "Sample on perf counters, such as page_faults,cycles"],
        period: ["--period N", "Events between samples"],
        tracepoints: ["--tracepoints lttng", "Send VM events and spans to LTTng too"]
      }.freeze

      # Adds the flags to an OptionParser, which then fills in `options`.
      def self.define(parser, options)
        FLAGS.each do |name, (flag, help)|
          parser.on(flag, help) do |value|
            options[name] = Options.parse(name, value.to_s, source: flag.sub("[no-]", "").split.first)
          end
        end
      end
    end
  end
end
