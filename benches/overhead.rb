# frozen_string_literal: true

# What a running session costs, beside the peers and the floors: ruby --yjit benches/overhead.rb [WORD OF A TITLE]

require_relative "support/bench"
require_relative "support/profilers"
require_relative "support/work"
require_relative "support/worker"

include Bench, Profilers

PAIRS = Integer(ENV.fetch("PAIRS", 41))
# Long enough for the helper thread to collect several times.
UNITS = 6000

# The CPU time of the work, without starting and stopping, and the samples taken.
def round(profiler, &)
  profiler&.start
  [cpu_ms(&), profiler&.samples(profiler.stop)]
end

# Prints each profiler's overhead and delivered rate, and returns the former by name.
def report(pairs_by_name)
  pairs_by_name.to_h do |name, pairs|
    cost = Bench::Estimate.of(pairs.map { |(on, _), (off, _)| percent_more(on, off) })
    row name, cost, "#{median(pairs.map { |(ms, samples), _| samples * 1000 / ms }).round} a second"
    [name, cost.value]
  end
end

def compare(profilers, parked: 0, pairs: PAIRS, &work)
  report(Worker.take_turns(profilers, pairs) do |profiler|
    profiler.load
    Work.park(parked)
    round(profiler, &work)
    ->(index) { pair(index) { |on| round((profiler if on), &work) } }
  end)
end

# A thread hook can outlast its session, so here each pair begins in a process that has never loaded the profiler.
def compare_afresh(profilers, &work)
  report(Worker.start_afresh(profilers, PAIRS) do |profiler|
    off = Array.new(2) { round(nil, &work) }.last
    profiler.load
    round(profiler, &work)
    [round(profiler, &work), off]
  end)
end

def beside_peers(*floors, **options) = [own(**options), *peers(**options), *floors.map { bare(_1, **options) }]

section "Computing, 1,000 samples a second" do
  costs = compare(beside_peers(:task_clock, :wall_timer, interval_ms: 1)) { Work.compute(UNITS) }
  target "0.6 of vernier's", costs["pf2"], costs["vernier"]&.*(0.6)
  target "half of rperf's", costs["pf2"], costs["rperf"]&./(2)
  cheapest = costs.slice(*Profilers::PEERS.keys).values.min
  target "above the trigger, half of any peer's", costs["pf2"] - costs["bare task clock"],
         cheapest && ((cheapest - costs["bare wall timer"]) / 2)
end

section "Computing, default settings: 250 samples a second" do
  costs = compare(beside_peers(:cpu_timer), pairs: 2 * PAIRS) { Work.compute(UNITS) }
  target "0.4%", costs["pf2"], 0.4
end

section "Computing beside 1,000 parked threads, 1,000 samples a second" do
  costs = compare(beside_peers(:task_clock, interval_ms: 1), parked: 1000) { Work.compute(UNITS) }
  target "0.6 of vernier's", costs["pf2"], costs["vernier"]&.*(0.6)
end

section "Releasing the GVL once a microsecond" do
  period_us = ->(padding) { best_ms(9) { Work.release_gvl(1000, padding) } }
  padding = (0..100).min_by { (period_us.call(_1) - 1).abs }
  row "one release every", format("%.2f µs", period_us.call(padding))
  profilers = [*beside_peers(:thread_hook), own("pf2, CPU mode", time_mode: :cpu), nothing,
               stopped("pf2, loaded", after_a_session: false), stopped("pf2, stopped", after_a_session: true)]
  costs = compare_afresh(profilers) { Work.release_gvl(20_000, padding) }
  { "pf2" => 10, "pf2, CPU mode" => 5, "pf2, loaded" => 1, "pf2, stopped" => 4 }
    .each { |name, most| target name, costs[name], most }
end

[1000, 100].each do |allocations|
  section "Allocating in a loop, sampling one object in #{allocations}" do
    profilers = [own(allocations:), *peers(["vernier"], allocations:), bare(:allocation_hook)]
    costs = compare(profilers) { Work.allocate(500_000) }
    target "half of vernier's, or 1.2 empty hooks", costs["pf2"],
           [costs.fetch("vernier", 0) / 2, costs["bare allocation hook"] * 1.2].max
  end
end
