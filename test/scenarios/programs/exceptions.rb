# frozen_string_literal: true

# Exception-heavy code: raise, cause, retry, ensure, throw/catch and backtraces.
require_relative "../prelude"

def fail_at(depth) = depth.zero? ? raise(ArgumentError, "bottom") : [1].each { fail_at(depth - 1) }
repeat_for(1.0) do
  tries = ensured = 0
  begin
    begin
      fail_at(15)
    rescue ArgumentError
      raise IOError
    ensure
      ensured += 1
    end
  rescue IOError => e
    retry if (tries += 1) < 3
    check e.cause.backtrace.size > 30 && ensured == 3, "unwinding"
  end
  check catch(:out) { 5.times { |i| throw :out, i if i == 3 } } == 3, "throw"
end
puts "ok"
