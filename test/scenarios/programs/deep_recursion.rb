# frozen_string_literal: true

# Computation at the bottom of a 5,000-frame Ruby stack.
require_relative "../prelude"

def dive(depth) = depth.zero? ? fib(18) : dive(depth - 1) + 1
repeat_for(0.7) { check dive(5000) == 7584, "wrong depth" }
puts "ok"
