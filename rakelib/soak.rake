# frozen_string_literal: true

require_relative "support/suite"

namespace :soak do
  desc "Run the hostile programs (or ONLY=a,b) ROUNDS times in each mode and at each interval, JOBS at a time"
  task(scenarios: :compile) { ruby "-Ilib", "test/soak/scenarios.rb" }

  desc "Run the tests of known profiler faults at their full size"
  task(safety: :compile) { Suite.run(["test/process/safety_test.rb"], env: { "FULL_SIZE" => "1" }) }

  desc "Profile many threads for DURATION seconds (600), and check memory and totals"
  task(growth: :compile) { ruby "-Ilib", "test/soak/growth.rb" }

  desc "Boot, load and stop a two-worker Puma under pf2 run, ROUNDS times (20)"
  task(puma: :compile) { ruby "-Ilib", "test/soak/puma.rb" }

  desc "Compare gems' tests (SUITES=folder,folder) and RuboCop (over TREE) with and without pf2/auto"
  task(suites: :compile) { ruby "-Ilib", "test/soak/suites.rb" }
end
