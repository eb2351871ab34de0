# frozen_string_literal: true

# Continuations: callcc repeatedly rewrites the VM and machine stacks.
require_relative "../prelude"
$VERBOSE = nil
require "continuation"

def dive(depth, &block) = depth.zero? ? block.call : [1].each { dive(depth - 1, &block) }
repeat_for(1.0) do
  count = 0
  resume = nil
  dive(20) { callcc { resume = _1 } }
  count += 1
  resume.call if count < 50
  check count == 50, "count #{count}"
end
puts "ok"
