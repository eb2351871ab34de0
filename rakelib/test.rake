# frozen_string_literal: true

require_relative "support/suite"

desc "Run the Rust and Ruby tests"
task test: %w[test:rust test:ruby]

namespace :test do
  desc "Run the crates' tests"
  task(:rust) { sh "cargo test --locked --profile quick --workspace --exclude pf2" }

  desc "Run the Ruby tests, or those in TEST (files and folders, separated by spaces)"
  task(ruby: :compile) { Suite.run(ENV.fetch("TEST", "test").split) }

  desc "Install the gems outside the checkout, and profile a program with each"
  task(packaging: %i[compile build]) { Suite.run(["test/packaging"]) }
end
