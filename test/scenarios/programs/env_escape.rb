# frozen_string_literal: true

# Procs made inside a block of a method that has matched a regexp: each moves live locals to the heap.
# flags: --yjit
require_relative "../prelude"

def escape(value)
  "a" =~ /a/
  [1].each { [2].each { [3].each { return proc { value } } } }
end
repeat_for(3.0) { 200.times { |i| check escape(i).call == i, "wrong value" } }
puts "ok"
