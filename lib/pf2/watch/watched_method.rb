# frozen_string_literal: true

require_relative "reflection"

module Pf2
  class Watch
    # One definition of a method, under all its names. Puts names to the tracer's counts.
    class WatchedMethod
      attr_reader :id

      def initialize(id, code, method)
        @id = id
        @code = code
        @owner = method.owner
        @original_name = method.original_name
        @names = []
      end

      def same?(method) = method.owner.equal?(@owner) && method.original_name == @original_name
      def add_name(name) = @names = name == @original_name ? [name] | @names : @names | [name]

      # An alias of an inherited method, or one made private here, runs as the ancestor's.
      def inherited?
        (Reflection.ask(@owner, :ancestors) - [@owner]).any? do |ancestor|
          @code.runs?(Reflection.own_method(ancestor, @original_name))
        end
      end

      def to_h(counts)
        {
          name: Reflection.method_label(@owner, @names.first),
          aliases: @names.drop(1).map { Reflection.text(_1) },
          visibility: visibility.name,
          file: @code.file, line: @code.line_range.begin, last_line: @code.line_range.end,
          **counts.slice(:calls, :total_ms, :self_ms, :jumps),
          unfinished: unfinished(counts),
          **classes(counts),
          lines: @code.lines(counts[:sites]),
          branches: @code.branches(counts[:sites])
        }
      end

      private

      def unfinished(counts) = counts[:calls] - counts[:jumps] - (counts[:results] + counts[:exceptions]).sum(&:last)

      def visibility
        if @code.runs?(Reflection.own_method(@owner,
                                             @names.first))
          Reflection.visibility(@owner, @names.first)
        else
          :replaced
        end
      end

      def classes(counts)
        {
          receivers: by_name(counts[:receivers]).merge(by_name(counts[:module_receivers]) { "singleton(#{_1})" }),
          arguments: @code.parameters.zip(counts[:arguments]).map do |parameter, tally|
            { name: parameter.name, classes: by_name(tally) }
          end,
          **counts.slice(:results, :exceptions, :raised).transform_values { by_name(_1) }
        }
      end

      def by_name(tally)
        totals = Hash.new(0)
        tally.each do |mod, count|
          name = mod ? Reflection.name(mod) : "(other classes)"
          totals[mod && block_given? ? yield(name) : name] += count
        end
        totals.sort_by { |name, count| [-count, name] }.to_h
      end
    end
  end
end
