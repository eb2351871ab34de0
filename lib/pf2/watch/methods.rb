# frozen_string_literal: true

require_relative "code"
require_relative "reflection"
require_relative "watched_method"

module Pf2
  class Watch
    # The methods of one watch, and the TracePoints that count them.
    class Methods
      Traced = Data.define(:code, :id, :watched)
      private_constant :Traced

      # The lines of each file, as they were when it was first seen.
      attr_reader :sources

      def initialize
        @tracer = Tracer.new
        @traced = {}.compare_by_identity
        @tracepoints = {}.compare_by_identity
        @sources = {}
        @uncounted = []
        enable(self, @tracer.trace_raises)
      end

      def add_all(mod)
        [mod, Reflection.singleton(mod)].each { |owner| Reflection.method_names(owner).each { add(owner, _1) } }
      end

      def add(owner, name)
        method = Reflection.own_method(owner, name) or return
        iseq = own_code(method) or return @uncounted << [owner, name, "no Ruby code of its own"]
        traced = @traced[iseq] ||= trace(iseq)
        watched = find_or_add(traced, method)
        watched.add_name(name)
        enable(watched, @tracer.trace_calls(watched.id), target: method) if traced.code.block?
      end

      def stop
        @tracepoints.shift.last.disable until @tracepoints.empty?
        @tracer.release
      end

      def reset = @tracer.reset
      def called? = watched_methods.any? { @tracer.counts(_1.id)[:calls].positive? }

      def to_h
        rows = watched_methods.map { [_1, _1.to_h(@tracer.counts(_1.id))] }
        borrowed, counted = rows.partition { |method, row| row[:calls].zero? && method.inherited? }
        uncounted = @uncounted.map { |owner, name, reason| { name: Reflection.method_label(owner, name), reason: } } +
                    borrowed.map { |_, row| { name: row[:name], reason: "inherited code" } }
        { methods: counted.map(&:last).sort_by { _1.values_at(:file, :line, :name) },
          uncounted: uncounted.uniq.sort_by { _1[:name] } }
      end

      private

      def watched_methods = @traced.values.flat_map(&:watched)

      # `define_method(:a, &object.method(:b))` has the code of b, which runs as b.
      def own_code(method)
        iseq = RubyVM::InstructionSequence.of(method)
        iseq if iseq && (Body.of(iseq).block? || Body.of(iseq).label == method.original_name.name)
      end

      def trace(iseq)
        code = Code.new(iseq)
        id = @tracer.add_code(code.bodies_for_tracer, code.parameters.map { [_1.local, _1.shape] })
        enable(code, @tracer.trace_code(id), target: iseq) if code.events?
        @sources[code.file] ||= read_source(iseq.absolute_path || iseq.path)
        Traced.new(code, id, [])
      end

      def find_or_add(traced, method)
        traced.watched.find { _1.same?(method) } || begin
          id = @tracer.add_method(traced.id, method.original_name, method.owner)
          WatchedMethod.new(id, traced.code, method).tap { traced.watched << _1 }
        end
      end

      # A second TracePoint on the same thing would count everything twice.
      def enable(subject, tracepoint, **target)
        @tracepoints[subject]&.disable
        tracepoint.enable(**target)
        @tracepoints[subject] = tracepoint
      end

      def read_source(path)
        File.file?(path) && File.readable?(path) ? File.readlines(path, mode: "rb:BOM|UTF-8").map(&:scrub) : []
      end
    end
  end
end
