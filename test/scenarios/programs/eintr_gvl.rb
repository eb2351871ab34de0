# frozen_string_literal: true

# Native usleep and poll, which never retry on EINTR, called holding the GVL; they must not return early.
require_relative "../prelude"
require "fiddle"

libc = Fiddle::Handle::DEFAULT
int = Fiddle::TYPE_INT
usleep = Fiddle::Function.new(libc["usleep"], [int], int, need_gvl: true)
poll = Fiddle::Function.new(libc["poll"], [Fiddle::TYPE_VOIDP, Fiddle::TYPE_LONG, int], int, need_gvl: true)
early = 0
exercise = lambda do
  10.times do
    [-> { usleep.call(20_000) }, -> { poll.call(nil, 0, 20) }].each do |call|
      fib(18)
      start = now
      early += 1 if call.call != 0 || now - start < 0.019
    end
  end
end
exercise.call
done = false # second round: another thread wants the CPU meanwhile
busy = Thread.new do
  (fib(16)
   Thread.pass) until done
end
exercise.call
done = true
busy.join
check early.zero?, "#{early}/40 native sleeps returned early"
puts "ok"
