# frozen_string_literal: true

require_relative "sampler_case"

class CpuTimeTest < SamplerCase
  JITS.each do |engine, flags|
    define_method(:"test_time_is_split_as_it_was_spent_under_#{engine}") do
      profile, facts = record_apart(<<~RUBY, flags:)
        def half = burn(100)
        def third = burn(60)
        def fifth = burn(40)
        work = proc { 5.times { [half, third, fifth] } }
        Pf2.profile(time_mode: :cpu) { began = cpu_ms; work.call; facts[:cpu] = cpu_ms - began }
      RUBY
      total = total_ms(profile)
      assert_in_epsilon facts[:cpu], total, 0.03
      { half: 50, third: 30, fifth: 20 }.each do |name, share|
        assert_in_delta share, 100 * total_ms(profile, under: "Object##{name}") / total, 3
      end
      assert_operator total_ms(profile, under: /\A\(/), :<, 0.02 * total
    end

    define_method(:"test_arithmetic_is_not_blamed_on_the_next_safe_point_under_#{engine}") do
      profile, = record_apart(<<~RUBY, flags:)
        def empty = nil
        eval "def sums(x) = (\#{"x = (x * 3 + 1) & 1023; " * 300} empty)"
        Pf2.profile(time_mode: :cpu) { burn(200) { 100.times { sums(1) } } }
      RUBY
      assert_operator total_ms(profile, under: "Object#sums"), :>, 0.8 * total_ms(profile)
      assert_operator total_ms(profile, under: "Object#empty"), :<, 0.08 * total_ms(profile)
    end
  end

  def test_threads_from_before_and_after_the_start_match_their_clocks_and_waiters_get_nothing
    queue = Queue.new
    waiters = Array.new(10) { Thread.new { queue.pop } }
    old = named_thread("old") { Thread.stop || elapsed(:cpu_ms) { burn(150) } }
    Thread.pass until old.stop?
    young = nil
    profile = record(time_mode: :cpu) do
      young = named_thread("young") { elapsed(:cpu_ms) { burn(150) } }
      [old.run, young].each(&:join)
    end
    queue.close && waiters.each(&:join)

    [old, young].each { assert_in_epsilon _1.value, total_ms(profile, thread: _1.name), 0.03 }
    assert_operator total_ms(profile, under: "Measuring#burn"), :>, 0.95 * total_ms(profile)
    assert_empty profile.samples.map(&:state) - %i[running gc]
  end

  def test_threads_that_live_two_milliseconds_add_up_under_their_block
    spent = 0
    profile = record { 300.times { spent += named_thread("brief") { elapsed(:cpu_ms) { burn(2) } }.value } }
    brief = profile.samples.select { _1.thread.name == "brief" }

    assert_equal 300, brief.map(&:thread).uniq.size
    assert_in_epsilon spent, total_ms(profile, thread: "brief", state: %i[running gc]), 0.05
    assert_equal ["block in SamplerCase#named_thread"], brief.map { _1.frames.first.name }.uniq
  end

  def test_intervals_below_the_kernel_tick_are_delivered_or_said_not_to_be
    profile = record(time_mode: :cpu, interval_ms: 0.5) { burn(200) }

    assert_in_epsilon 200, total_ms(profile, under: "Measuring#burn"), 0.06
    if Pf2::Recorder.capabilities[:perf_events]
      assert_in_epsilon 0.5, profile.stats[:interval_delivered_ms], 0.25
    else
      assert_match(/perf events are forbidden/, profile.stats[:notes].join)
    end
  end

  def test_time_in_the_kernel_stays_with_its_call_at_a_short_interval
    spent = 0
    buffer = +""
    profile = File.open("/dev/urandom") do |random|
      record(time_mode: :cpu, interval_ms: 1) do
        10.times { [burn(10), spent += elapsed(:cpu_ms) { random.sysread(12_000_000, buffer) }] }
      end
    end
    assert_in_epsilon spent, total_ms(profile, under: "IO#sysread"), 0.2
  end

  def test_process_cpu_includes_threads_that_are_not_rubys
    process_ms = -> { Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :float_millisecond) }
    spent = nil
    profile = record(time_mode: :process_cpu) do
      began = process_ms.call
      burn(50)
      Calls.compute_on_native_thread(400)
      spent = process_ms.call - began
    end

    assert_in_epsilon spent, total_ms(profile), 0.03
    assert_operator total_ms(profile, thread: "c-worker", under: /spin/), :>, 200
  end

  def test_a_thread_that_inherits_a_blocked_mask_is_sampled_and_its_creators_time_is_kept
    profile, = record_apart(<<~RUBY)
      Pf2.profile(time_mode: :cpu) { Calls.block_real_time_signals; burn(100); Thread.new { burn(100) }.join }
    RUBY
    assert_in_epsilon 100, total_ms(profile, thread: "main", under: "(unsampled)"), 0.1
    assert_in_epsilon 100, total_ms(profile, under: "Measuring#burn"), 0.1
  end

  def test_sampling_moves_to_another_signal_when_the_program_takes_its_own
    profile, = record_apart(<<~RUBY)
      def afterwards = burn(200)
      Pf2.profile { trap(Pf2::Recorder.capabilities[:signal]) {}; sleep 0.2; afterwards }
    RUBY
    assert_in_epsilon 200, total_ms(profile, under: "Object#afterwards", state: :running), 0.1
  end
end
