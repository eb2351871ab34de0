# frozen_string_literal: true

# fork without a block, two generations deep, leaving by exit and exit!.
require_relative "../prelude"

repeat_for(1.0) do |i|
  if (pid = fork).nil?
    exit!(fib(18) == 2584 ? 5 : 1) if (grandchild = fork).nil?
    exit(Process.wait2(grandchild).last.exitstatus == 5 ? 6 : 1)
  end
  check fib(20) == 6765, "parent fib"
  status = Process.wait2(pid).last
  check status.exitstatus == 6, "child #{i}: #{status.inspect}"
end
puts "ok"
