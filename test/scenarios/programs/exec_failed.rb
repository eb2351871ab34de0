# frozen_string_literal: true

# An exec that fails and is rescued, over and over, beside a busy thread.
require_relative "../prelude"

done = false
busy = keep_busy { !done }
repeat_for(0.7) do
  exec "/no/such/program"
rescue Errno::ENOENT
  check fib(20) == 6765, "wrong fib"
end
done = true
busy.join
puts "ok"
