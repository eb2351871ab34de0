# frozen_string_literal: true

require_relative "body"
require_relative "reflection"

module Pf2
  class Watch
    # A method's bytecode: its own body, and those of its blocks and rescue and ensure clauses.
    class Code
      def initialize(iseq)
        @iseq = iseq
        @root = Body.of(iseq)
        @iseqs = with_children(iseq)
        @bodies = @iseqs.map { Body.of(_1) }
      end

      def block? = @root.block?
      def parameters = @root.parameters
      def line_range = @root.line_range
      def file = Reflection.text(@iseq.path)
      def runs?(method) = !method.nil? && RubyVM::InstructionSequence.of(method).equal?(@iseq)

      # The VM refuses a TracePoint on code that would never fire it, such as an empty block.
      def events? = !block? || @bodies.any? { _1.statements.any? || _1.probed_nodes.any? }

      def bodies_for_tracer = @iseqs.zip(@bodies).map { |iseq, body| [iseq, body.probed_nodes, body.exits] }

      def lines(sites)
        counts = Hash.new(0)
        each_body(sites) { |body, own| body.statements.each { counts[_1.line] += own[_1.position].first } }
        counts.sort.map { |line, count| { line:, count: } }
      end

      # The compiler copies an ensure clause to every way out of its block, so branches are added up by their source.
      def branches(sites)
        merged = {}
        each_body(sites) do |body, own|
          body.branches.each do |branch|
            row = merged[branch.source] ||= { line: branch.line, test: branch.test, outcomes: branch.count(nil) }
            row[:outcomes].zip(branch.count(own)) { |total, part| total[:count] += part[:count] }
          end
        end
        merged.values.sort_by.with_index { |row, index| [row[:line], index] }
      end

      private

      def with_children(iseq)
        children = []
        iseq.each_child { children << _1 unless Body.of(_1, Body.of(iseq)).definition? }
        [iseq, *children.flat_map { with_children(_1) }].uniq
      end

      def each_body(sites)
        @bodies.reduce(0) do |first_site, body|
          yield body, sites[first_site, body.size]
          first_site + body.size
        end
      end
    end
  end
end
