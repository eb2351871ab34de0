# frozen_string_literal: true

desc "Run every benchmark"
task bench: %w[bench:rust bench:ruby]

namespace :bench do
  desc "Run the criterion benchmarks"
  task(:rust) { sh "cargo bench --locked --workspace --exclude pf2 --bench '*'" }

  desc "Run each program in benches/"
  task ruby: :compile do
    FileList["benches/*.rb"].each { ruby "--yjit", "-Ilib", _1 }
  end
end
