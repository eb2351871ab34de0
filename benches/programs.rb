# frozen_string_literal: true

# What pf2 costs whole programs that it was not tuned to, small and ten times the size, with starting, stopping and
# writing: ruby --yjit benches/programs.rb [WORD OF A TITLE]

require_relative "support/bench"
require "tmpdir"

include Bench # rubocop:disable Style/MixinUsage

PAIRS = Integer(ENV.fetch("PAIRS", 5))
ROOT = File.expand_path("..", __dir__)
RUBY = [RbConfig.ruby, "--yjit", "-I#{ROOT}/lib"].freeze

def run(dir, program, size, profiled)
  variables = { "PF2_OUT" => "#{dir}/profile.json", "PF2_QUIET" => "1", "BLOG_DATABASE" => "#{dir}/blog.sqlite3" }
  children_cpu_ms do
    system(variables, *RUBY, *("-rpf2/auto" if profiled), program, size.to_s, out: File::NULL, exception: true)
  end
end

def report(program, size, dir)
  pairs = Array.new(PAIRS) { |index| pair(index) { run(dir, program, size, _1) } }
  plain, added = [pairs.map(&:last), pairs.map { |on, off| on - off }].map { "#{median(_1).round} ms" }
  row "size #{size}", plain, added, Bench::Estimate.of(pairs.map { percent_more(*_1) }),
      "#{File.size("#{dir}/profile.json") / 1000} kB"
end

row "", "CPU time", "pf2/auto adds", "", "profile"
Dir["#{__dir__}/programs/*.rb"].each do |program|
  section File.foreach(program).grep(/\A# [A-Z]/).first[2..] do
    [1, 10].each { |size| Dir.mktmpdir { report(program, size, _1) } }
  end
end
