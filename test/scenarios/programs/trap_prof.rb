# frozen_string_literal: true

# The program's own trap("PROF") must see exactly the signals the program sent.
require_relative "../prelude"

seen = 0
previous = trap("PROF") { seen += 1 }
5.times do
  Process.kill("PROF", Process.pid)
  repeat_for(0.12) { fib(18) }
end
check seen == 5, "handler ran #{seen} times for 5 signals"
trap("PROF", previous)
repeat_for(0.2) { fib(18) }
puts "ok"
