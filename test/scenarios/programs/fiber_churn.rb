# frozen_string_literal: true

# Fibers created, resumed, transferred to, raised into and abandoned.
require_relative "../prelude"

repeat_for(1.0) do
  fibers = Array.new(50) do |i|
    Fiber.new do
      Fiber.yield(fib(5) + i)
      i
    end
  end
  check fibers.sum(&:resume) == 1475, "first resume"
  check fibers.first(25).sum(&:resume) == 300, "second resume"
  message = begin
    fibers.last.raise("boom")
  rescue RuntimeError => e
    e.message
  end
  check message == "boom", "Fiber#raise"
  check Fiber.new { fib(6) }.transfer == 8, "transfer"
end
puts "ok"
