# frozen_string_literal: true

# What starting, stopping and writing cost, beside the peers: ruby --yjit benches/sessions.rb [WORD OF A TITLE]

require_relative "support/bench"
require_relative "support/profilers"
require_relative "support/work"
require_relative "support/worker"

include Bench, Profilers

OPTIONS = { interval_ms: 1 }.freeze
PROFILERS = [own(**OPTIONS), own("pf2, native: false", native: false, **OPTIONS), *peers(**OPTIONS)].freeze

# The milliseconds that each step around the block takes.
def steps(profiler)
  Dir.mktmpdir do |dir|
    start = wall_ms { profiler.start }
    yield
    result = nil
    stop = wall_ms { result = profiler.stop }
    write = wall_ms { profiler.write(result, "#{dir}/profile.json") }
    { start:, stop:, write:, samples: profiler.samples(result) }
  end
end

# Prints the median of each step, and returns that of their sum by name.
def compare(results, *counted)
  results.to_h do |name, runs|
    total = median(runs.map { _1.values_at(*counted).sum })
    parts = counted.map { |step| format("%s %.2f", step, median(runs.map { _1[step] })) }
    row name, format("%.2f ms", total), *parts, "#{median(runs.map { _1[:samples] })} samples"
    [name, total]
  end
end

def in_lasting_processes(rounds, parked: 0)
  Worker.take_turns(PROFILERS, rounds) do |profiler|
    profiler.load
    Work.park(parked)
    proc { steps(profiler) { Work.compute(75) } }
  end
end

section "Start, stop and write around 5 ms of work" do
  times = compare(in_lasting_processes(201), :start, :stop, :write)
  target "half of vernier's", times["pf2"], times["vernier"]&./(2)
end

section "The same, the first time in a process" do
  results = Worker.start_afresh(PROFILERS, 11) do |profiler|
    profiler.load
    steps(profiler) { Work.compute(75) }
  end
  times = compare(results, :start, :stop, :write)
  target "a fifth of pf2 0.14's", times["pf2"], times["pf2 0.14"]&./(5)
end

section "Start and stop beside 1,000 parked threads" do
  target "10 ms", compare(in_lasting_processes(11, parked: 1000), :start, :stop)["pf2"], 10
end

section "Stop and write after RDoc, at 1 ms" do
  unprofiled = median(Worker.start_afresh([nothing], 3) { Work.rdoc.then { peak_memory_mb } }.values.first)
  results = Worker.start_afresh(PROFILERS, 3) do |profiler|
    profiler.load
    steps(profiler) { Work.rdoc }.merge(memory: peak_memory_mb - unprofiled)
  end
  times = compare(results, :stop, :write)
  target "a tenth of pf2 0.14's", times["pf2"], times["pf2 0.14"]&./(10)
  target "native: false, half of any peer's", times["pf2, native: false"],
         times.slice(*Profilers::PEERS.keys).values.min&./(2)

  memory = results.transform_values { |runs| median(runs.map { _1[:memory] }) }
  memory.each { |name, megabytes| row "#{name}: peak memory added", format("%.0f MB", megabytes) }
  target "a quarter of pf2 0.14's", memory["pf2"], memory["pf2 0.14"]&./(4)
end
