# frozen_string_literal: true

require "test_helper"
require_relative "../support/watching"

class WatchBranchesTest < Pf2::TestCase
  include Watching

  class Subject
    def spin(turns)
      turn = sum = 0
      while turn < turns
        sum += step(turn)
        turn += 1
      end
      sum
    end

    def step(turn)
      return 0 if turn % 10 == 9

      turn.even? ? 1 : 2
    end

    def both(left, right) = (:both if left && right)
    def memo = @memo ||= 1
    def safe(text) = text&.size
    def keyword(first: 1, second: first + 1) = second
    def nested(rows, least) = rows.count { |row| row.any? { |cell| cell > least ? 1 : nil } }

    def literal(value)
      case value
      when 1, 2 then :small
      when :a then :symbol
      end
    end

    def by_class(value)
      case value
      when Integer then :number
      when String, Symbol then :text
      else :other
      end
    end

    def pattern(value)
      case value
      in Integer if value > 1 then :large
      in String then :text
      else :other
      end
    end

    def cleanup(value)
      return 0 if value.nil?

      Integer(value)
    ensure
      @cleaned = value ? 1 : 2
    end
  end

  def subject = @subject ||= Subject.new

  def test_a_million_turns_are_counted_exactly
    watch(Subject) { subject.spin(1_000_000) }

    assert_equal [1, 1_000_000], calls.values_at("#spin", "#step")
    assert_equal [1, 1, 1_000_000, 1_000_000, 1], line_counts("#spin")
    assert_equal [1_000_000, 900_000], line_counts("#step")
    assert_equal [["turn < turns", truth(1_000_000, 1)]], branches("#spin")
    assert_equal [["turn % 10 == 9", truth(100_000, 900_000)], ["turn.even?", truth(500_000, 400_000)]],
                 branches("#step")
  end

  def test_each_operand_of_a_condition_is_counted
    watch(Subject) { [[1, 1], [1, nil], [1, false], [nil, 1]].each { subject.both(*_1) } }

    assert_equal [["left", truth(3, 1)], ["right", truth(1, 2)]], branches("#both")
  end

  def test_operators_that_branch
    watch(Subject) do
      3.times { subject.memo }
      ["a", "b", nil].each { subject.safe(_1) }
      [{}, { first: 2 }, { second: 2 }].each { subject.keyword(**_1) }
    end

    assert_equal [["@memo", truth(2, 1)]], branches("#memo")
    assert_equal [["text&.", { "called" => 2, "nil" => 1 }]], branches("#safe")
    assert_equal [["second:", { "given" => 1, "default" => 2 }]], branches("#keyword")
  end

  def test_case_counts_its_arms_and_an_else_that_is_not_written
    watch(Subject) do
      [1, 2, 2.0, :a, 7, [], "a"].each do |value|
        subject.literal(value)
        subject.by_class(value)
      end
    end

    assert_equal [["case", { "when 1, 2" => 3, "when :a" => 1, "else" => 3 }]], branches("#literal")
    assert_equal [["case", { "when Integer" => 3, "when String, Symbol" => 2, "else" => 2 }]], branches("#by_class")
  end

  def test_patterns_count_each_test
    watch(Subject) { [1, 2, 3, "a", nil].each { subject.pattern(_1) } }

    assert_equal [["in Integer", { "matched" => 3, "did not" => 2 }], ["value > 1", truth(2, 1)],
                  ["in String", { "matched" => 1, "did not" => 2 }]], branches("#pattern")
  end

  def test_branches_in_nested_blocks
    watch(Subject) { subject.nested([[1, 5], [0]], 2) }

    assert_equal [["cell > least", truth(1, 2)]], branches("#nested")
  end

  def test_the_copies_of_an_ensure_clause_are_one_branch
    watch(Subject) do
      [nil, "1"].each { subject.cleanup(_1) }
      assert_raises(ArgumentError) { subject.cleanup("x") }
    end

    assert_equal [["value.nil?", truth(1, 2)], ["value", truth(2, 1)]], branches("#cleanup")
  end

  def test_overlapping_watches_count_alone_and_leave_the_code_as_it_was
    listing = -> { RubyVM::InstructionSequence.of(subject.method(:step)).disasm }
    before = listing.call
    first = Pf2::Watch.new(Subject)
    subject.step(0)
    watch(Subject) do
      subject.step(1)
      first.stop
      subject.step(2)
    end

    assert_equal [2, 2], line_counts("#step")
    assert_equal ["turn.even?", truth(1, 1)], branches("#step").last
    assert_equal 2, first.to_h[:methods].sum { _1[:calls] }
    assert_equal before, listing.call
  end
end
