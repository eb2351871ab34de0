# frozen_string_literal: true

require "test_helper"
require_relative "../support/watching"

class WatchCallsTest < Pf2::TestCase
  include Watching

  class Subject
    def outer = yield
    def inner = yield
    def descend(depth, &block) = depth.zero? ? block.call : descend(depth - 1, &block)
    def endless = endless
    def find(values) = values.each { |value| inner { return value } }

    def guarded
      yield
    rescue KeyError
      :rescued
    ensure
      inner { Integer("x", exception: false) }
    end

    def stubborn(attempts)
      raise KeyError if attempts.shift
    rescue KeyError
      retry
    end

    def drain(values)
      values.shift until values.empty?
    end

    def repeat(values)
      begin
        values.shift
      end until values.empty? # rubocop:disable Lint/Loop
    end
  end

  def subject = @subject ||= Subject.new

  def endings(suffix)
    row(suffix).slice(:results, :exceptions, :jumps, :unfinished).reject do |_, n|
      [0, {}].include?(n)
    end
  end

  def stopwatch
    start = wall_ms
    yield
    wall_ms - start
  end

  def test_self_time_leaves_out_watched_callees
    own = callee = whole = nil
    watch(Subject) do
      whole = stopwatch do
        subject.outer do
          own = stopwatch { sleep 0.02 }
          subject.inner { callee = stopwatch { sleep 0.03 } }
        end
      end
    end

    assert_includes (own + callee)..whole, row("#outer")[:total_ms]
    assert_includes own..(whole - callee), row("#outer")[:self_ms]
    assert_includes callee..(whole - own), row("#inner")[:total_ms]
  end

  def test_recursion_counts_time_once
    slept = whole = nil
    watch(Subject) { whole = stopwatch { subject.descend(20) { slept = stopwatch { sleep 0.02 } } } }

    assert_equal 21, calls["#descend"]
    assert_includes slept..whole, row("#descend")[:total_ms]
    assert_in_delta row("#descend")[:total_ms], row("#descend")[:self_ms], 1e-6
  end

  def test_threads_and_fibers_each_have_their_own_calls
    inside = Queue.new
    outside = Queue.new
    work = -> { outside << stopwatch { subject.outer { inside << stopwatch { Fiber.yield } } } }
    watch(Subject) do
      Array.new(3) do
        Thread.new { Array.new(2) { Fiber.new(&work) }.each(&:resume).tap { sleep 0.02 }.each(&:resume) }
      end.each(&:join)
    end

    least, most = [inside, outside].map { |queue| Array.new(6) { queue.pop }.sum }
    row("#outer").values_at(:total_ms, :self_ms).each { assert_includes least..most, _1 }
  end

  def test_an_exception_ends_each_call_that_it_passes_through
    slept = nil
    watch(Subject) do
      assert_raises(IOError) do
        subject.outer { subject.guarded { (slept = stopwatch { sleep 0.01 }) && raise(IOError) } }
      end
      subject.outer { subject.guarded { {}.fetch(:key) } }
    end

    %w[#outer #guarded].each do |name|
      assert_equal({ results: { "Symbol" => 1 }, exceptions: { "IOError" => 1 } }, endings(name))
      assert_operator row(name)[:total_ms], :>=, slept
    end
    assert_equal({ "IOError" => 1, "KeyError" => 1 }, row("#guarded")[:raised])
  end

  def test_jumps_are_not_exceptions
    watch(Subject) do
      [[nil], [1]].each { subject.find(_1) }
      catch(:done) { subject.outer { throw :done } }
      subject.outer { break }
    end

    assert_equal({ results: { "Integer" => 1, "NilClass" => 1 } }, endings("#find"))
    assert_equal [{ jumps: 2 }] * 2, [endings("#inner"), endings("#outer")]
  end

  def test_going_back_to_the_first_instruction_is_not_another_call
    watch(Subject) { %i[stubborn drain repeat].each { subject.send(_1, [1, 2, 3]) } }

    assert_equal [1, 1, 1], calls.values_at("#stubborn", "#drain", "#repeat")
  end

  def test_calls_that_never_end_upset_no_others
    whole = nil
    watch(Subject) do
      whole = stopwatch { subject.outer { assert_raises(SystemStackError) { subject.endless } } }
      20.times do
        Fiber.new { subject.inner { Fiber.yield } }.resume
        GC.start(full_mark: false)
        Fiber.new { subject.inner { 1 } }.resume
      end
    end

    assert_equal({ results: { "SystemStackError" => 1 } }, endings("#outer"))
    assert_operator row("#outer")[:total_ms], :<=, whole
    assert_equal({ unfinished: calls["#endless"] }, endings("#endless"))
    assert_equal({ results: { "Integer" => 20 }, unfinished: 20 }, endings("#inner"))
  end

  def test_a_call_that_began_before_the_watch_is_not_counted
    @figures = subject.outer { Pf2::Watch.new(Subject) }.stop.to_h

    assert_equal [0, {}], [calls["#outer"], endings("#outer")]
  end
end
