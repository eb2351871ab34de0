# frozen_string_literal: true

# Stopwatches, work to profile and sums over samples. Programs run by `run_ruby` can use these too.
module Measuring
  module_function

  def wall_ms = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
  def cpu_ms = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :float_millisecond)
  def fib(number) = number < 2 ? number : fib(number - 1) + fib(number - 2)

  # Computes, or repeats the block, for so much of this thread's CPU time, however busy the machine is. The CPU clock is
  # read seldom: each reading lets a busy kernel preempt the thread, which can then miss every tick.
  def burn(milliseconds)
    stop = cpu_ms + milliseconds
    while (left = stop - cpu_ms).positive?
      deadline = wall_ms + left
      (block_given? ? yield : fib(15)) while wall_ms < deadline
    end
  end

  # The time of the samples that are under the frame, in one of the states and on the thread, where given.
  def total_ms(profile, under: nil, state: nil, thread: nil)
    profile.samples.sum do |sample|
      next 0 if state && !Array(state).include?(sample.state)
      next 0 if thread && sample.thread.name != thread
      next 0 if under && sample.frames.none? { under === _1.name } # rubocop:disable Style/CaseEquality

      sample.duration_ms
    end
  end
end
