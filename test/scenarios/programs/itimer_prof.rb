# frozen_string_literal: true

# Another profiler's SIGPROF timer, as stackprof sets it, keeps its rate.
require_relative "../prelude"
require "fiddle"

ITIMER_PROF = 2
CPUCLOCK_PROF = -8 # What that timer counts. It goes by whole ticks, so on a busy machine it lags the true CPU time.
setitimer = Fiddle::Function.new(Fiddle::Handle::DEFAULT["setitimer"], %i[int voidp voidp], :int)
ticks = 0
trap("PROF") { ticks += 1 }
before = Process.clock_gettime(CPUCLOCK_PROF)
check setitimer.call(ITIMER_PROF, [0, 20_000, 0, 20_000].pack("q*"), nil).zero?, "setitimer"
Measuring.burn(400)
setitimer.call(ITIMER_PROF, [0, 0, 0, 0].pack("q*"), nil)
after = Process.clock_gettime(CPUCLOCK_PROF)
expected = (after - before) / 0.02
check (ticks - expected).abs <= 3, "#{ticks} ticks where #{expected.round} were due"
puts "ok"
