# frozen_string_literal: true

# What loading pf2, following forks, `pf2 run` and `pf2 serve` add to a program's time.

require_relative "support/bench"
require "net/http"
require "pf2"
require "tmpdir"
require_relative "../test/support/measuring"

include Bench # rubocop:disable Style/MixinUsage

RUBY = [RbConfig.ruby, "-I#{File.expand_path("../lib", __dir__)}"].freeze
PF2 = [RbConfig.ruby, File.expand_path("../exe/pf2", __dir__)].freeze

def typical_ms(count, &work) = median(Array.new(count) { wall_ms(&work) })
def show(name, milliseconds) = row(name, format("%.2f ms", milliseconds))

section "Loading" do
  stopwatch = "Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :float_millisecond)"
  loading = [*RUBY, "-e", "start = #{stopwatch}; require 'pf2'; p #{stopwatch} - start"]
  target 'CPU ms of require "pf2"', median(Array.new(11) { Float(IO.popen(loading, &:read)) }), 5
end

section "Starting and stopping, default settings" do
  show "Pf2.profile", typical_ms(501) { Pf2.profile {} }
end

section "Forking" do
  forking = -> { typical_ms(21) { Process.wait(fork { exit! }) } }
  show "fork and exit!, unprofiled", forking.call
  Pf2.profile { show "fork and exit!, profiled", forking.call }
  [64, 640].each do |children|
    Pf2.start(interval_ms: 1)
    children.times.each_slice(4) { |batch| batch.map { fork { Measuring.burn(20) } }.each { Process.wait(_1) } }
    show("stop, merging #{children} children of 20 ms", wall_ms { Pf2.stop })
  end
end

section "An empty script" do
  commands = { "unprofiled" => RUBY, "pf2/auto" => [*RUBY, "-rpf2/auto"], "pf2 run" => [*PF2, "run", *RUBY] }
  Dir.mktmpdir do |dir|
    variables = { "PF2_QUIET" => "1", "PF2_OUT" => "#{dir}/out.json" }
    commands.each do |name, command|
      show name, typical_ms(11) { system(variables, *command, "-e", "", exception: true) }
    end
  end
end

section "Fetching the live profile from pf2 serve, sampled at 1 ms" do
  program = "[1, 9].each { Work.compute(_1 * 15_000); warn :ready; gets }"
  command = [*PF2, "serve", "-p", "0", "--", *RUBY, "--yjit", "-r#{__dir__}/support/work", "-e", program]
  IO.popen({ "PF2_INTERVAL_MS" => "1" }, command, "r+", err: %i[child out]) do |server|
    url = URI("#{server.gets[/http:\S+/]}profile")
    ["after 1 unit of work", "after 10"].each do |name|
      server.gets("ready\n")
      show name, typical_ms(5) { Net::HTTP.get_response(url).value }
      server.puts
    end
  ensure
    Process.kill(:TERM, server.pid)
  end
end
