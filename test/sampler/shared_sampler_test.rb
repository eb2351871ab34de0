# frozen_string_literal: true

require_relative "sampler_case"

class SharedSamplerTest < SamplerCase
  def test_overlapping_sessions_keep_their_own_time_threads_and_options
    worker = named_thread("worker") { sleep }
    outer = Pf2::Session.new(threads: [Thread.current]).start
    first
    inner = Pf2::Session.new(time_mode: :cpu, interval_ms: 1, native: false).start
    second
    sleep 0.05
    outer = assert_sound(outer.stop)
    third
    inner = assert_sound(inner.stop)
    worker.kill.join

    assert_equal [[true, true, false], [false, true, true]], [outer, inner].map { phases(_1) }
    assert_equal ["main"], outer.threads.map(&:name)
    assert_operator total_ms(outer, under: "Kernel#sleep"), :>, 45
    assert_in_epsilon 120, total_ms(inner), 0.08
    assert_equal([true, false], [outer, inner].map { _1.samples.flat_map(&:frames).any?(&:native?) })
  end

  def test_paused_time_is_left_out
    session = Pf2::Session.new.start
    first
    session.pause
    second
    session.resume
    third
    assert_equal [true, false, true], phases(assert_sound(session.stop))
  end

  def test_snapshots_with_reset_divide_the_time_between_them
    session = Pf2::Session.new(time_mode: :cpu)
    pieces = nil
    spent = elapsed(:cpu_ms) do
      session.start
      first
      pieces = [session.snapshot, session.snapshot(reset: true), second && session.stop]
    end

    assert_equal([[true, false, false], [true, false, false], [false, true, false]],
                 pieces.map { phases(assert_sound(_1)) })
    assert_includes 120..spent, total_ms(Pf2::Profile.merge(pieces.drop(1)))
  end

  def test_history_keeps_only_the_end
    profile = record(history: 0.2) { [first, sleep(0.25), third] }
    assert_in_delta 200, profile.stats[:duration_ms], 0.01
    assert_operator total_ms(profile, under: "SharedSamplerTest#first"), :<, 4
    assert_in_delta 200, total_ms(profile, thread: "main"), 5
  end

  def test_the_rate_backs_off_when_a_capture_outlasts_the_interval
    profile, facts = record_apart(<<~RUBY)
      def dive(n, &) = n.zero? ? yield : [1].each_entry { dive(n - 1, &) }
      Pf2.profile(time_mode: :cpu, interval_ms: 0.1) do
        began = cpu_ms
        burn(400) { dive(400) { Fiber.new { dive(150) { fib(12) } }.resume } }
        facts[:cpu] = cpu_ms - began
      end
    RUBY
    assert_in_epsilon facts[:cpu], total_ms(profile), 0.03
    profile.stats => { capture_time_ms:, duration_ms:, dropped: }
    assert capture_time_ms < 0.25 * duration_ms || dropped.key?(:backed_off), profile.stats.inspect
  end

  def test_a_long_c_call_loses_nothing_at_the_shortest_interval
    profile = record(interval_ms: 0.1) { Calls.compute(700) }
    assert_in_epsilon 700, total_ms(profile, under: "Calls.compute", state: :running), 0.03
    assert_nil profile.stats[:dropped][:ring_full]
  end

  def test_an_exception_sent_to_a_thread_is_never_swallowed_by_pf2s_jobs
    received = evaluate(<<~RUBY, flags: ["--yjit"])
      received = 0
      Pf2.profile(allocations: 1) do
        200.times do
          target = Thread.new { begin; Thread.stop; loop { Pf2.span("work") { Array.new(20) { +"" } }; Thread.pass }; rescue IOError; received += 1; end }
          Thread.pass until target.stop?
          target.run
          40.times { Thread.pass }
          target.raise(IOError)
          target.join
        end
      end
      received
    RUBY
    assert_equal 200, received
  end

  private

  def first = burn(60) || true
  def second = burn(60) || true
  def third = burn(60) || true
  def phases(profile) = %w[first second third].map { total_ms(profile, under: "SharedSamplerTest##{_1}") > 40 }
end
