# frozen_string_literal: true

# What loading pf2, following forks and `pf2 run` add to a program's time.
require "pf2"
require "rbconfig"
require "tmpdir"
require_relative "../test/support/measuring"

LIB = File.expand_path("../lib", __dir__)

def elapsed_ms
  start = Measuring.wall_ms
  yield
  Measuring.wall_ms - start
end

def median(count, &) = Array.new(count, &).sort[count / 2]
def show(what, milliseconds, target = nil) = puts(format("%-54s %9.3f ms  %s", what, milliseconds, target))
def command_ms(*command) = median(11) { elapsed_ms { system({ "PF2_QUIET" => "1" }, *command, exception: true) } }

def merge_ms(children)
  session = Pf2::Session.new(interval_ms: 1).start
  children.times.each_slice(4) { |batch| batch.map { fork { Measuring.burn(20) } }.each { Process.wait(_1) } }
  elapsed_ms { session.stop }
end

stopwatch = "Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :float_millisecond)"
loading = [RbConfig.ruby, "-I#{LIB}", "-e", "start = #{stopwatch}; require 'pf2'; p #{stopwatch} - start"]
show 'require "pf2", CPU time', median(11) { Float(IO.popen(loading, &:read)) }, "(at most 5 ms)"

options = Pf2::Options.check.merge(checkpoint: nil)
bare, wrapped = [-> { Pf2::Recorder.new(options).tap(&:start).stop }, -> { Pf2::Session.new.start.stop }]
                .map { |cycle| median(501) { elapsed_ms(&cycle) } }
show "Start and stop, the native recorder alone", bare
show "Start and stop, a session", wrapped, "(at most 0.5 ms with writing)"

forking = -> { median(21) { elapsed_ms { Process.wait(fork { exit! }) } } }
show "fork and exit!, unprofiled", forking.call
Pf2.profile { show "fork and exit!, profiled", forking.call }
[64, 640].each { show "Stop and merge #{_1} children of 20 ms each", merge_ms(_1) }

Dir.mktmpdir do |dir|
  ENV["PF2_OUT"] = dir # Replacing one file each time would measure the disk.
  show "An empty script", command_ms(RbConfig.ruby, "-e", "")
  show "An empty script under pf2/auto", command_ms(RbConfig.ruby, "-I#{LIB}", "-rpf2/auto", "-e", "")
  show "An empty script under pf2 run", command_ms(RbConfig.ruby, "#{LIB}/../exe/pf2", "run", RbConfig.ruby, "-e", "")
end
