# frozen_string_literal: true

module Pf2
  # What the sampler needs to hear of, and Ruby tells only to Ruby code. None of it makes a JIT discard its code, as
  # tracing :class or :call would. The extension calls these methods.
  module VmEvents
    # Asking a thread for its name is a method call, which the sampler may not make when it needs the name.
    module ThreadNames
      def name=(name)
        super
        Tracker.thread_renamed(self, self.name)
      end
    end

    # Reports each class that is defined with a name.
    module Classes
      NAME = Module.instance_method(:name)

      private

      def inherited(subclass)
        super
        name = NAME.bind_call(subclass) if Tracker.wanted? && Ractor.current == Ractor.main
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

    JIT_COUNTERS = { compile_time_ns: ["JIT compile time (ms)", 1e6], invalidation_count: ["JIT invalidations", 1] }.freeze

    class << self
      def install
        return if @compiles

        @compiles = TracePoint.new(:script_compiled) do |event|
          Tracker.compiled(event.instruction_sequence.path, !event.eval_script.nil?)
        end
        Thread.prepend(ThreadNames)
        Class.prepend(Classes)
        Kernel.singleton_class.prepend(Continuations)
        Tracker.continuations_loaded if Kernel.respond_to?(:callcc)
      end

      def enable = @compiles.enabled? || @compiles.enable
      def disable = @compiles.disable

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
