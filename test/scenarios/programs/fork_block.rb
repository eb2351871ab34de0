# frozen_string_literal: true

# fork with a block; children compute, start a thread, collect garbage and exit normally.
require_relative "../prelude"

repeat_for(1.0) do |i|
  check fib(20) == 6765, "parent fib"
  pid = fork do
    GC.start
    exit(Thread.new { fib(20) }.value == 6765 ? 7 : 1)
  end
  status = Process.wait2(pid).last
  check status.exitstatus == 7, "child #{i}: #{status.inspect}"
end
puts "ok"
