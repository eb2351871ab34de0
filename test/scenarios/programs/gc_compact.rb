# frozen_string_literal: true

# GC.compact and auto_compact while eval'd throwaway classes and methods run and die.
require_relative "../prelude"

GC.auto_compact = true
repeat_for(1.0) do |i|
  klass = Class.new
  klass.class_eval("def m#{i}(n) = (1..n).sum { |x| [x, x.to_s].first + #{i} }", __FILE__, __LINE__)
  check klass.new.send("m#{i}", 1000) == 500_500 + (1000 * i), "wrong sum"
  klass.remove_method("m#{i}")
  GC.compact if i % 50 == 49
  GC.start if i % 50 == 24
end
puts "ok"
