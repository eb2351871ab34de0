# frozen_string_literal: true

require "etc"

module Pf2
  module CLI
    # `pf2 doctor`
    class Doctor < Command
      USAGE = ""
      EXAMPLES = ["pf2 doctor", "bundle exec pf2 doctor"].freeze
      PARANOID = "/proc/sys/kernel/perf_event_paranoid"

      # For each capability: its name, what it gives, and what to do without it.
      CHECKS = {
        signal: ["Sampling signal", "free", "all that pf2 can use have handlers. Start pf2 before what traps them"],
        vm_view: ["Ruby frames", "read at the moment of each sample",
                  "pf2 does not know this Ruby's layout, so samples are taken at safepoints. A newer pf2 may know it"],
        schedstat: ["CPU waits", "told apart from blocking",
                    "no /proc/thread-self/schedstat. Mount /proc, on a kernel with CONFIG_SCHED_INFO"],
        perf_events: ["Perf events", "allowed, for `event:` and for intervals below the kernel tick",
                      "not permitted, so there is no `event:` and no interval below the kernel tick. Set " \
                      "kernel.perf_event_paranoid to 2 or less, and in a container allow perf_event_open (seccomp)"],
        backtrace_unwinder: ["unwinder: :backtrace", "available",
                             "the system's unwinder takes locks; it needs glibc 2.35 and libgcc 12. The default works"]
      }.freeze

      private

      def call(arguments)
        usage_error("doctor takes no arguments") if arguments.any?
        puts "pf2 #{VERSION}", RUBY_DESCRIPTION, Etc.uname.values_at(:sysname, :release, :machine).join(" "), ""
        return diagnose(Recorder.capabilities) unless Extension.obstacle

        puts "pf2 cannot profile here: #{Extension.obstacle}"
        1
      end

      def diagnose(found)
        CHECKS.each { |key, (name, gain, advice)| row(found[key] ? "ok" : "no", name, found[key] ? gain : advice) }
        row("", "Kernel tick", "#{found[:kernel_tick_ms].round(2)} ms")
        row("", "perf_event_paranoid", File.read(PARANOID).strip) if File.readable?(PARANOID)
        found[:signal] ? 0 : 1
      end

      def row(verdict, name, text) = puts("#{verdict.ljust(4)}#{name.ljust(22)}#{text}")
    end
  end
end
