# frozen_string_literal: true

require_relative "child/witness"

module Pf2
  # Runs a command as if this process were not in between: it shares the terminal and open files, and gets each signal
  # once.
  class Child
    SIGNALS = %w[HUP INT QUIT TERM USR1 USR2 ALRM WINCH URG PROF PWR ABRT TSTP TTIN TTOU CONT].freeze

    # A command that could not be started. `status` is what a shell gives for it.
    class NotStarted < Error
      def status = cause.is_a?(Errno::ENOENT) ? 127 : 126
    end

    # The exit status for this process to end with. If the command died of a signal, this process does too.
    def self.exit_like(status)
      return status.exitstatus if status.exited?

      [$stdout, $stderr].each(&:flush)
      # Ruby keeps its own handlers for some signals, such as SEGV, and a shell has none.
      exec("/bin/sh", "-c", "kill -#{status.termsig} $$; exit #{128 + status.termsig}", rlimit_core: 0)
    rescue SystemCallError
      128 + status.termsig
    end

    def initialize(command, env = {})
      @command = command
      @env = env
      @pending = Thread::Queue.new
      @signals = []
    end

    # Yields the command's process id once it has started, and returns its Process::Status once it has ended.
    def run
      witness = Witness.new(SIGNALS)
      handlers = trap_signals
      pid = start(ignoring: handlers.select { |_signal, handler| handler == "IGNORE" }.keys)
      waiter = Thread.new { Process.wait2(pid).last.tap { @pending.close } }
      yield pid if block_given?
      relay_signals(pid, witness)
      waiter.value
    ensure
      handlers&.each { |signal, handler| trap(signal, handler || "DEFAULT") }
      witness&.dismiss
    end

    # The names of the signals that came while the command ran.
    attr_reader :signals

    private

    def trap_signals
      SIGNALS.to_h { |signal| [signal, trap(signal) { @pending << signal unless @pending.closed? }] }
    end

    # The command ignores what this process was started to ignore, as under `nohup`.
    def start(ignoring:)
      handlers = ignoring.to_h { [_1, trap(_1, "IGNORE")] }
      program, *arguments = @command
      Process.spawn(@env, [program, program], *arguments)
    rescue SystemCallError => e
      raise NotStarted, "cannot run #{program}: #{e.class.new.message}"
    ensure
      handlers.each { |signal, handler| trap(signal, handler) }
    end

    def relay_signals(pid, witness)
      while (signal = @pending.pop)
        relay(signal, pid, witness)
      end
    end

    def relay(signal, pid, witness)
      @signals |= [signal]
      to_group = witness.saw?(signal)
      Process.kill(signal, pid) unless to_group && Process.getpgid(pid) == Process.getpgrp
      # Servers take TSTP, TTIN and TTOU as orders. Only from the terminal do they mean that the job is to stop.
      Process.kill(:STOP, Process.pid) if to_group && signal.match?(/\AT(STP|TIN|TOU)\z/)
    rescue Errno::ESRCH, Errno::EPERM
      nil
    end
  end
end
