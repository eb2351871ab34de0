# frozen_string_literal: true

# Four busy threads, 200 idle ones, thread churn and eval, sampled every millisecond.
require "pf2"
require "tempfile"
require_relative "../support/measuring"

DURATION_S = Float(ENV.fetch("DURATION", 600))
BUDGET_MB = Integer(ENV.fetch("MAX_MEMORY_MB", 64))

def rss_mb = File.read("/proc/self/status")[/VmRSS:\s*(\d+)/, 1].to_i / 1024.0

def timed
  start = Measuring.wall_ms
  [yield, Measuring.wall_ms - start]
end

def start_thread(name, &) = Thread.new(&).tap { _1.name = name }

def churn(round)
  Thread.new { Measuring.fib(15) }.join
  Class.new.class_eval("def m#{round} = Measuring.fib(15); self", "generated_#{round}.rb", 1).new.send(:"m#{round}") # rubocop:disable Style/EvalWithLocation
end

def growth_from(before) = Array.new(20) { sleep(DURATION_S / 20) && (rss_mb - before) }

# The workload grows by itself, through the symbols of its methods, so an unprofiled twin runs beside it.
twin = IO.popen("-")
200.times { start_thread("idle") { sleep } }
4.times { |index| start_thread("busy #{index}") { loop { Measuring.fib(20) && Thread.pass } } }
start_thread("churn") { 1.step { churn(_1) } }
sleep 3
before = rss_mb
unless twin
  puts growth_from(before)
  $stdout.flush
  exit!
end

Pf2.start(interval_ms: 1, max_memory_mb: BUDGET_MB)
readings, recorded_ms = timed { growth_from(before) }
profile, stop_ms = timed { Pf2.stop }
file_bytes, write_ms = Tempfile.create(["growth", ".json"]) do |file|
  timed do
    profile.write(file.path) && File.size(file.path)
  end
end

added = readings.zip(twin.readlines).map { |ours, unprofiled| ours - Float(unprofiled) }
totals = Hash.new(0.0)
profile.samples.each { totals[_1.thread.name] += _1.duration_ms }
lifetimes = { "idle" => 200, "churn" => 1, **(0..3).to_h { ["busy #{_1}", 1] } }
worst = lifetimes.map { |name, count| ((totals[name] / count / recorded_ms) - 1).abs }.max

puts "Growth of the process, MB: #{readings.map(&:round).join(" ")}"
puts "Beyond its unprofiled twin, MB: #{added.map(&:round).join(" ")} (at most #{BUDGET_MB})"
puts format("Stop %.0f ms, write %.0f ms, file %.1f MB", stop_ms, write_ms, file_bytes / 1e6)
puts format("A thread's total is at most %.2f%% from its lifetime (at most 3%%)", worst * 100)
p profile.stats
exit added.max <= BUDGET_MB && worst <= 0.03
