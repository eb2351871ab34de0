# frozen_string_literal: true

# Batches of Ractors computing and allocating in parallel.
require_relative "../prelude"
Warning[:experimental] = false

repeat_for(1.0) do
  ractors = Array.new(4) { |i| Ractor.new(i) { |n| Array.new(5000) { _1.to_s }.size + fib(23) + n } }
  values = ractors.map { |r| r.respond_to?(:value) ? r.value : r.take }
  check values == (0..3).map { 33_657 + _1 }, "wrong Ractor results"
end
puts "ok"
