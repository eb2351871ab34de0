# frozen_string_literal: true

# What the programs have in common. They are plain methods, so that any Ractor can call them.
require "rbconfig"
require_relative "../support/measuring"

def now = Measuring.wall_ms / 1000
def fib(number) = Measuring.fib(number)
def check(condition, what) = condition || abort("FAIL: #{what}")

# Yields each round's number until the time is up, and returns how many rounds there were.
def repeat_for(seconds)
  stop = now + seconds
  rounds = 0
  yield (rounds += 1) - 1 while now < stop
  rounds
end

# Starts a thread that computes, and gives way often, for as long as the block is true.
def keep_busy(&going)
  Thread.new do
    while going.call
      fib(16)
      Thread.pass
    end
  end
end

# Runs this program again three times, to end by `ending` beside busy and sleeping threads. Yields each run's output.
def each_failed_run(ending)
  if ARGV[0] == "child"
    2.times { keep_busy { true } }
    Thread.new { sleep }
    repeat_for(0.15) { fib(16) && Thread.pass }
    ending.call
  end
  3.times do
    output = IO.popen([RbConfig.ruby, $PROGRAM_NAME, "child"], err: %i[child out], &:read)
    check Process.last_status.exitstatus == 1, "#{Process.last_status.inspect} #{output[0, 300].inspect}"
    yield output
  end
end
