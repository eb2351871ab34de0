# frozen_string_literal: true

# Another profiler's SIGPROF timer, as stackprof sets it, keeps its rate.
require_relative "../prelude"
require "fiddle"

ITIMER_PROF = 2
setitimer = Fiddle::Function.new(Fiddle::Handle::DEFAULT["setitimer"], %i[int voidp voidp], :int)
ticks = 0
trap("PROF") { ticks += 1 }
before = Process.times
check setitimer.call(ITIMER_PROF, [0, 20_000, 0, 20_000].pack("q*"), nil).zero?, "setitimer"
Measuring.burn(400)
setitimer.call(ITIMER_PROF, [0, 0, 0, 0].pack("q*"), nil)
after = Process.times
expected = (after.utime + after.stime - before.utime - before.stime) / 0.02
check ticks.between?(expected / 2, expected * 2), "#{ticks} ticks where #{expected.round} were due"
puts "ok"
