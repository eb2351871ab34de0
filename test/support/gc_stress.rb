# frozen_string_literal: true

# For `rake test:gc`. While one of the extension's methods runs, every allocation collects and compacts the heap, so an
# object that Rust holds without telling Ruby is freed or moved at once. That costs milliseconds per object, so each
# method is stressed only for a share of collections. After that, the heap is still compacted at the end of each test.

require "minitest"
require "pf2"

module GcStress
  COLLECTIONS_PER_METHOD = 100

  @collections = Hash.new(0)

  class << self
    def enter(method)
      return if @method || @collections[method] >= COLLECTIONS_PER_METHOD

      @method = method
      @count = GC.count
      GC.stress = true
    end

    def leave(method)
      return unless method == @method

      GC.stress = false
      @collections[method] += GC.count - @count + 1
      @method = nil
    end

    def report
      abort "No method of the extension was called" if @collections.empty?
      puts "Stressed #{@collections.size} methods of the extension with #{@collections.values.sum} collections"
    end
  end

  def after_teardown
    GC.compact
    super
  end
end

GC.auto_compact = true
Minitest::Test.prepend GcStress
Minitest.after_run { GcStress.report }

name = Module.instance_method(:to_s)
ours = Hash.new { |known, owner| known[owner] = name.bind_call(owner).match?(/\A(#<Class:)?Pf2\b/) }.compare_by_identity
TracePoint.new(:c_call, :c_return) do |call|
  next unless ours[call.defined_class]

  method = [call.defined_class, call.method_id]
  call.event == :c_call ? GcStress.enter(method) : GcStress.leave(method)
end.enable(target_thread: Thread.main)
