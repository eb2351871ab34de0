# frozen_string_literal: true

# 5,000 short-lived threads, created and joined 20 at a time.
require_relative "../prelude"

250.times do
  values = Array.new(20) { Thread.new { fib(15) } }.map(&:value)
  check values.all?(610), "wrong thread value"
end
puts "ok"
