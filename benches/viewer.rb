# frozen_string_literal: true

# How long the page takes to write, to open in Chromium and to respond, for a million samples and a tenth of that.

require_relative "support/bench"
require "pf2"
require "tmpdir"
require_relative "../test/support/synthetic"

def measure(samples, path)
  profile = Synthetic.random(seed: 1, samples:)
  write_ms = Bench.best_ms { profile.write(path) }
  in_browser = JSON.parse(IO.popen(["node", "#{__dir__}/viewer.js", path], &:read))
  { "size (MB)" => File.size(path) / 1e6, "write (ms, target 2000)" => write_ms, **in_browser }
end

Dir.mktmpdir do |dir|
  small, large = [100_000, 1_000_000].map { measure(_1, "#{dir}/page.html") }
  puts "best of 3                         100,000 1,000,000 samples"
  large.each { |task, figure| printf("%-32s %8.1f %9.1f\n", task, small[task], figure) }
end
