# frozen_string_literal: true

$LOAD_PATH.unshift(File.expand_path("../../lib", __dir__))
$stdout.sync = true

# Stopwatches and statistics for every benchmark.
module Bench
  # A median, and the half-width of its 95% confidence interval.
  Estimate = Struct.new(:value, :error) do
    def self.of(values)
      low, middle, high = [-1, 0, 1].map { (values.size / 2) + (_1 * Math.sqrt(values.size)).round }
                                    .map { values.sort[_1.clamp(0, values.size - 1)] }
      new(middle, (high - low) / 2.0)
    end

    def to_s = format("%+.2f%% ± %.2f", value, error)
  end

  module_function

  def wall_ms(&) = timed(-> { Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond) }, &)

  # Of all threads, from getrusage: the process's CPU clock turns coarse while a process-wide timer is armed.
  def cpu_ms(&) = timed(-> { Process.times.then { (_1.utime + _1.stime) * 1000 } }, &)

  # Of the child processes that end meanwhile.
  def children_cpu_ms(&) = timed(-> { Process.times.then { (_1.cutime + _1.cstime) * 1000 } }, &)

  def timed(clock)
    start = clock.call
    yield
    clock.call - start
  end

  def median(values) = Estimate.of(values).value
  def best_ms(runs = 3, &) = Array.new(runs) { wall_ms(&) }.min
  def peak_memory_mb = File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1].to_f / 1024

  # The block's results for true and for false. Which goes first alternates with `index`, so that drift cancels out.
  def pair(index, &) = [true, false].rotate(index).to_h { [_1, yield(_1)] }.values_at(true, false)

  def percent_more(with, without) = ((with / without) - 1) * 100

  # How much more the block returns for true than for false.
  def overhead(pairs, &) = Estimate.of(Array.new(pairs) { percent_more(*pair(_1, &)) })

  # Runs the block under a heading, unless the command line has words and the title has none of them.
  def section(title)
    return unless ARGV.empty? || ARGV.any? { title.downcase.include?(_1.downcase) }

    puts "\n#{title}"
    yield
  end

  def row(name, *cells) = puts("  #{name.to_s.ljust(44)}#{cells.map { _1.to_s.ljust(20) }.join}".rstrip)

  # `most` is nil when it depends on a peer that has not run.
  def target(name, figure, most)
    row("=> #{name}", format("%.2f of %.2f", figure, most), figure <= most ? "met" : "MISSED") if most
  end
end
