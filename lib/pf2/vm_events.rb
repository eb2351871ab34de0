# frozen_string_literal: true

require_relative "wrapping"

module Pf2
  # What the sampler needs to hear of, and Ruby tells only to Ruby code. None of it makes a JIT discard its code, as
  # tracing :class or :call would. The extension calls these methods.
  module VmEvents
    # Asking a thread for its name is a method call, which the sampler may not make when it needs the name.
    module ThreadNames
      def name=(name)
        self.pf2_original_name = name
        Tracker.thread_renamed(self, self.name)
      end
    end

    # Reports each class that is defined with a name. A constant in here would be seen from every singleton class.
    module Classes
      private

      def inherited(subclass)
        super
        name = Module.instance_method(:name).bind_call(subclass) if Tracker.wanted?
        Tracker.class_defined(name) if name
      end
    end

    # The handler must stop reading stacks before the first `callcc`.
    module Continuations
      private

      def method_added(name)
        Tracker.continuations_loaded if name == :callcc
        super
      end
    end

    # A Ractor that fails to start has no thread for the hooks to see, but is freed like any other.
    module RactorAttempts
      def new(...)
        Tracker.ractor_attempted
        super
      end
    end

    JIT_COUNTERS = { compile_time_ns: ["JIT compile time (ms)", 1e6],
                     invalidation_count: ["JIT invalidations", 1] }.freeze

    class << self
      def install
        return if @compiles

        Wrapping.replace(Thread, :name=, ThreadNames)
        Object.extend(Classes)
        Kernel.extend(Continuations)
        Tracker.continuations_loaded if Kernel.respond_to?(:callcc)
        @compiles = TracePoint.new(:script_compiled) do |event|
          next event.disable unless Tracker.wanted? # As in a forked child that is not profiled.

          Tracker.compiled(event.instruction_sequence.path, event.eval_script&.bytesize)
        end
      end

      def enable = @compiles.enabled? || @compiles.enable
      def disable = @compiles&.disable

      # Before Ruby 4.0, freeing a Ractor that has ended would silence the allocation hooks (bug 19112).
      def hold_ractors
        return if RUBY_VERSION >= "4"

        Ractor.singleton_class.prepend(RactorAttempts)
        @hold_ractors = ObjectSpace.each_object(Ractor).to_a
      end

      def count_jit
        stats = jit_stats or return
        JIT_COUNTERS.each { |key, (name, unit)| Pf2.count(name, stats[key] / unit) if stats[key] }
      end

      private

      def jit_stats
        if defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled? then RubyVM::YJIT.runtime_stats
        elsif defined?(RubyVM::ZJIT) && RubyVM::ZJIT.enabled? then RubyVM::ZJIT.stats
        end
      end
    end
  end
end
