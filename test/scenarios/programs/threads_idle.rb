# frozen_string_literal: true

# 1,000 threads blocked on a queue while the main thread computes.
require_relative "../prelude"

queue = Queue.new
threads = Array.new(1000) { Thread.new { queue.pop } }
Thread.pass until queue.num_waiting == 1000
repeat_for(0.8) { check fib(20) == 6765, "wrong fib" }
1000.times { |i| queue << i }
check threads.sum(&:value) == 499_500, "lost an item"
puts "ok"
