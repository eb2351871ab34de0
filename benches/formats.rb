# frozen_string_literal: true

# How long loading, merging, shrinking and each export take, for a million samples and for a tenth of that.

require_relative "support/bench"
require "pf2"
require "tmpdir"
require_relative "../test/support/synthetic"

include Bench # rubocop:disable Style/MixinUsage

FILES = %w[p.json p.json.gz p.pf2prof p.pb.gz p.folded p.speedscope.json p.txt].freeze

def measure(profile, dir)
  times = FILES.to_h { |name| ["write #{name}", best_ms { profile.write("#{dir}/#{name}") }] }
  FILES.first(2).each { |name| times["load #{name}"] = best_ms { Pf2::Profile.load("#{dir}/#{name}") } }
  times["merge two"] = best_ms { Pf2::Profile.merge(profile, profile) }
  times["shrink_to(20 B/sample)"] = best_ms { profile.shrink_to(profile.stats[:samples] * 20) }
  times.merge("samples" => best_ms(1) { profile.samples })
end

Dir.mktmpdir do |dir|
  tiny = Synthetic.profile { |p| 5.times { p.sample("<main> a.rb:1;work a.rb:#{_1};Array#each [c_method]", 1) } }
  tiny_ms = best_ms(200) { tiny.write("#{dir}/p.json") }
  printf("write 5 samples: %.3f ms (target: 0.5 ms with start and stop)\n\n", tiny_ms)

  small, large = [100_000, 1_000_000].map { measure(Synthetic.random(seed: 1, samples: _1), dir) }
  puts "                           100,000 1,000,000 samples"
  large.each do |task, ms|
    size = task.start_with?("write") ? format("%.1f MB, target 2000 ms", File.size("#{dir}/#{task[6..]}") / 1e6) : ""
    printf("%-24s %6.0f ms %6.0f ms  %s\n", task, small[task], ms, task.start_with?("load") ? "target 500 ms" : size)
  end
end
