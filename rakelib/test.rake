# frozen_string_literal: true

require_relative "support/suite"

desc "Run the Rust and Ruby tests"
task test: %w[test:rust test:ruby]

namespace :test do
  desc "Run the crates' tests"
  task(:rust) { sh "cargo test --locked --profile quick --workspace --exclude pf2" }

  desc "Run the Ruby tests, or those in TEST (files and folders, separated by spaces)"
  task(ruby: :compile) { Suite.run(ENV.fetch("TEST", "test").split) }

  desc "Run some of the Ruby tests under GC stress and compaction"
  task gc: :compile do
    files = %w[profile/profile profile/write sampler/annotations sampler/labels watch/calls]
    # Under stress, these outlast the time for which a late label or the history is kept.
    options = ["--exclude=/late_label|history/"]
    Suite.run(files.map { "test/#{_1}_test.rb" }, flags: ["-rsupport/gc_stress"], options:)
  end

  desc "Run some of the Ruby tests with each call checked against its RBS signature"
  task signatures: :compile do
    env = { "RBS_TEST_TARGET" => "Pf2::*", "RBS_TEST_OPT" => "-I sig", "RBS_TEST_LOGLEVEL" => "error" }
    files = %w[profile/load profile/profile]
    Suite.run(files.map { "test/#{_1}_test.rb" }, env:, flags: ["-rrbs/test/setup"])
  end

  desc "Install the gems outside the checkout, and profile a program with each"
  task(packaging: %i[compile build]) { Suite.run(["test/packaging"]) }
end
