# frozen_string_literal: true

# How long the reports take, for a million samples and for a tenth of that.

require_relative "support/bench"
require "pf2"
require "rbconfig"
require "tmpdir"
require_relative "../test/support/synthetic"

PF2 = File.expand_path("../exe/pf2", __dir__)
COMMANDS = [%w[top], %w[top --by endpoint], %w[gvl], %w[annotate], %w[diff p.json], %w[check --baseline p.json]].freeze

def cpu_ms(command, dir)
  Bench.children_cpu_ms { system(RbConfig.ruby, PF2, *command, "p.json", out: File::NULL, chdir: dir, exception: true) }
end

Dir.mktmpdir do |dir|
  small, large = [100_000, 1_000_000].map do |samples|
    Synthetic.random(seed: 1, samples:).write("#{dir}/p.json")
    COMMANDS.map { |command| Array.new(2) { cpu_ms(command, dir) }.min }
  end
  puts "CPU ms of the whole command, best of 2. Targets: top under 1,000 ms, and growth of at most 10 times"
  COMMANDS.zip(small, large) do |command, tenth, whole|
    puts format("%-28s 100,000: %5.0f  1,000,000: %5.0f  growth: %4.1f", command.join(" "), tenth, whole, whole / tenth)
  end
end
