# frozen_string_literal: true

# Test suites stub the methods that pf2 wraps, and put them back with alias_method.
require_relative "../prelude"

%i[exec exit! daemon].each do |name|
  Process.singleton_class.class_eval do
    alias_method :stubbed, name
    define_method(name) { |*| :stub }
    check Process.public_send(name) == :stub, "#{name} was not stubbed"
    undef_method name
    alias_method name, :stubbed
    undef_method :stubbed
  end
end
check !Object.new.respond_to?(:exec), "Kernel#exec became public"
repeat_for(0.3) { fib(18) }
Process.exec("echo", "ok")
