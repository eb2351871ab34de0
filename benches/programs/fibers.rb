# frozen_string_literal: true

# Fibers: 200 of them, resumed a million times for each unit of size

fibers = Array.new(200) { Fiber.new { 1.step { |number| Fiber.yield(number.digits.sum) } } }
(5000 * Integer(ARGV.first)).times { fibers.each(&:resume) }
