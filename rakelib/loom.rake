# frozen_string_literal: true

namespace :test do
  desc "Explore every interleaving of the rings and latches"
  task :loom do
    sh({ "RUSTFLAGS" => "--cfg loom" },
       "cargo test --locked --profile quick --target-dir target/loom -p pf2-capture --test loom")
  end
end
