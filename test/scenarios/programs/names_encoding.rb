# frozen_string_literal: true

# Method, file and thread names in Shift_JIS, binary and invalid UTF-8.
require_relative "../prelude"

["\u8868\u793a".encode("Shift_JIS"), "bin\xFF\xFE".b, "bad\xE3\x81"].each do |name|
  label = name.valid_encoding? ? name : name.b # symbols must be validly encoded
  klass = Class.new
  klass.class_eval("def work = repeat_for(0.2) { fib(18) }", __FILE__, __LINE__)
  klass.define_method(label) { work }
  klass.remove_method(label) # a real def, so that the frame label carries the bytes too
  klass.class_eval("def ".b.force_encoding(label.encoding) + label + " = work", name + ".rb", 1)
  thread = Thread.new do
    Thread.current.name = name
    klass.new.send(label)
  end
  check thread.value.positive?, "no work done"
  check thread.name == name, "thread name changed"
  check klass.new.send(label).positive?, "no work done on the main thread"
end
puts "ok"
