# frozen_string_literal: true

# Forks: 64 short-lived workers for each unit of size

def fib(number) = number < 2 ? number : fib(number - 1) + fib(number - 2)

(64 * Integer(ARGV.first)).times.each_slice(2) { |batch| batch.map { fork { fib(30) } }.each { Process.wait(_1) } }
