# frozen_string_literal: true

# Machine stack overflow (recursion through C with a huge VM stack), rescued as SystemStackError.
# env: RUBY_THREAD_VM_STACK_SIZE=67108864
require_relative "../prelude"

def forever = [1].each_with_index { |_item, _index| forever }

def overflows?
  forever
rescue SystemStackError
  true
end

GC.disable # CRuby itself aborts if the overflow lands inside a collection
60.times do
  check overflows?, "main"
  check Thread.new { overflows? }.value, "thread"
  GC.start
end
puts "ok"
