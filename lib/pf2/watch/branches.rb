# frozen_string_literal: true

require_relative "expressions"

module Pf2
  class Watch
    # One way to go: the runs of an instruction at which the value on top of the stack was of some kind.
    Outcome = Data.define(:label, :probe, :kind) do
      def count(sites)
        runs, truthy, nils = sites[probe.position]
        { any: runs, truthy:, falsy: runs - truthy, nil: nils, not_nil: runs - nils }.fetch(kind)
      end
    end

    # A test, and the ways that it can go. Copies of the same piece of source have equal `source`s.
    Branch = Data.define(:line, :test, :outcomes) do
      def probes = outcomes.map(&:probe)
      def source = [line, test, probes.first.node]
      def count(sites) = outcomes.map { { label: _1.label, count: sites ? _1.count(sites) : 0 } }
    end

    # Finds the branches of a Body.
    class Branches
      JUMPS = %i[branchif branchunless branchnil].freeze
      LABELS = {
        value: { truthy: "true", falsy: "false" },
        match: { truthy: "matched", falsy: "did not" },
        keyword: { truthy: "given", falsy: "default" },
        receiver: { not_nil: "called", nil: "nil" }
      }.freeze
      private_constant :JUMPS, :LABELS

      Test = Data.define(:jump, :following, :expression, :statement_line)
      private_constant :Test

      def initialize(body)
        @body = body
      end

      def to_a
        whens, others = tests.partition { _1.expression.role == :when }
        cases = whens.slice_after { _1.following.name == :pop }.map { case_branch(_1) }
        branches = cases + others.reject { _1.expression.role == :plumbing }.map { two_way_branch(_1) }
        branches.sort_by { _1.probes.map(&:position).min }
      end

      private

      def tests
        expressions = Expressions.new(@body)
        statement_line = @body.line_range.begin
        @body.instructions.each_cons(2).filter_map do |instruction, following|
          statement_line = instruction.line if instruction.events.include?(:RUBY_EVENT_LINE)
          tested = expressions.step(instruction)
          Test.new(instruction, following, tested, statement_line) if JUMPS.include?(instruction.name)
        end
      end

      def two_way_branch(test)
        role = test.jump.name == :branchnil ? :receiver : test.expression.role
        outcomes = LABELS.fetch(role, LABELS[:value]).map { |kind, label| Outcome.new(label, test.jump, kind) }
        Branch.new(test.jump.line, "#{test.expression}#{"&." if role == :receiver}", outcomes)
      end

      # The VM may jump straight to an arm without running the tests, so it is the arms that are counted. Each starts by
      # dropping the subject, as does the `else` after the last test, written or not.
      def case_branch(tests)
        arms = tests.group_by { _1.jump.operands.first }.map do |label, alternatives|
          start = @body.instructions.find { _1.label == label }
          Outcome.new("when #{alternatives.map(&:expression).join(", ")}", start, :any)
        end
        Branch.new(tests.first.statement_line, "case", [*arms, Outcome.new("else", tests.last.following, :any)])
      end
    end
  end
end
