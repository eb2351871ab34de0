# frozen_string_literal: true

# M:N scheduling: Ruby threads that compute, sleep and block on pipes share native threads.
# env: RUBY_MN_THREADS=1
require_relative "../prelude"

repeat_for(1.0) do
  threads = Array.new(20) do |i|
    Thread.new do
      IO.pipe do |r, w|
        writer = Thread.new do
          sleep 0.001
          w.puts fib(18) + i
        end
        r.gets.to_i.tap { writer.join }
      end
    end
  end
  check threads.map(&:value) == (0...20).map { 2584 + _1 }, "wrong values"
end
puts "ok"
$stdout.flush
# Unprofiled 4.0.6 sometimes segfaults in M:N VM teardown. Finalizers run after at_exit and before that.
ObjectSpace.define_finalizer(LAST = Object.new, proc { exit!(0) })
