# frozen_string_literal: true

require "etc"
require_relative "../support/scenario"

$stdout.sync = true
rounds = Integer(ENV.fetch("ROUNDS", 20))
jobs = Integer(ENV.fetch("JOBS", Etc.nprocessors * 2))
settings = ENV.fetch("MODES", "wall,cpu").split(",").product(ENV.fetch("INTERVALS", "4,0.1").split(","))
scenarios = settings.flat_map do |mode, interval|
  Scenario.all(ENV.fetch("ONLY", "*").split(","), env: { "PF2_TIME_MODE" => mode, "PF2_INTERVAL_MS" => interval })
end
abort "No program is called #{ENV.fetch("ONLY", nil)}" if scenarios.empty?

failed = (1..rounds).sum do |round|
  faults = Scenario.faults(scenarios, jobs:)
  puts(*faults, "Round #{round} of #{rounds} on Ruby #{RUBY_VERSION}: #{faults.size} of #{scenarios.size} failed")
  faults.size
end
exit failed.zero?
