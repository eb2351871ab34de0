# frozen_string_literal: true

# What a watch costs the watched code and the rest: ruby [--yjit] benches/watch.rb

require_relative "support/bench"
require "pf2"

TURNS = 1_000_000

class Watched
  def call(number) = number

  def branchy(number)
    return 0 if number % 10 == 9

    number.even? ? 1 : 2
  end
end

class Bystander
  def fib(number) = number < 2 ? number : fib(number - 1) + fib(number - 2)
end

def best_ns(rounds, &work) = Array.new(rounds) { Bench.cpu_ms(&work) }.min * 1e6

def measure(turns = TURNS, rounds: 3)
  watched = Watched.new
  { call: best_ns(rounds) { turns.times { watched.call(_1) } }.fdiv(turns),
    branchy: best_ns(rounds) { turns.times { watched.branchy(_1) } }.fdiv(turns),
    bystander: best_ns(9) { Bystander.new.fib(27) }.to_f }
end

def measure_empty_tracepoints
  tracepoints = %i[call branchy].map do |name|
    TracePoint.new(:call, :return, :line) {}.tap { _1.enable(target: Watched.instance_method(name)) }
  end
  measure.tap { tracepoints.each(&:disable) }
end

plain = measure
watch = Pf2.watch(Watched)
watched = measure
long = measure(10 * TURNS, rounds: 1)
watch.stop
empty = measure_empty_tracepoints

{ call: "a call", branchy: "a call with two lines and two branches" }.each do |key, label|
  puts format("%-40s %4.0f ns more, %4.0f on a run ten times as long (target: under %.0f, twice an empty TracePoint)",
              label, watched[key] - plain[key], long[key] - plain[key], 2 * (empty[key] - plain[key]))
end
puts format("%-40s %4.2f times as long (target: 1.05)", "code that is not watched",
            watched[:bystander] / plain[:bystander])
