# frozen_string_literal: true

require "test_helper"
require "pathname"
require "stringio"

class SessionTest < Pf2::TestCase
  def early = burn(40)
  def late = burn(40)
  def parts(profile) = %w[early late].select { total_ms(profile, under: /##{_1}\z/).positive? }

  def test_the_default_session_starts_and_stops_once
    assert_raises(Pf2::Error) { Pf2.stop }
    Pf2.start(time_mode: :cpu, interval_ms: 1)
    assert_raises(Pf2::Error) { Pf2.start }
    assert_predicate Pf2, :running?
    early

    assert_equal %w[early], parts(Pf2.stop)
    refute_predicate Pf2, :running?
  end

  def test_overlapping_sessions_keep_their_own_time
    first = Pf2::Session.new.start
    early
    second = Pf2::Session.new(interval_ms: 1).start
    first_profile = first.stop
    late

    assert_equal [%w[early], %w[late]], [first_profile, second.stop].map { parts(_1) }
  end

  def test_a_pause_is_left_out
    session = Pf2::Session.new.start.pause
    early
    session.resume
    late

    assert_equal %w[late], parts(session.stop)
  end

  def test_only_a_resetting_snapshot_forgets
    session = Pf2::Session.new.start
    early
    snapshots = [session.snapshot, session.snapshot(reset: true)]
    late

    assert_equal [%w[early], %w[early], %w[late]], [*snapshots, session.stop].map { parts(_1) }
  end

  def test_a_stopped_session_refuses_all_but_a_fresh_start
    session = Pf2::Session.new.start.pause
    session.stop
    %i[stop pause resume snapshot reset].each { |name| assert_raises(Pf2::Error) { session.public_send(name) } }
    session.start
    late

    assert_equal %w[late], parts(session.stop)
  end

  def test_a_running_session_needs_no_reference
    weak = ObjectSpace::WeakMap.new
    Thread.new { weak[:session] = Pf2::Session.new.start }.join
    GC.start

    assert_kind_of Pf2::Profile, weak[:session].stop
  end

  def test_a_block_that_raises_is_still_written
    assert_raises(IOError) { Pf2.profile(out: Pathname("#{dir}/out.json")) { early || raise(IOError) } }
    assert_equal %w[early], parts(Pf2::Profile.load("#{dir}/out.json"))
  end

  def test_a_bad_destination_is_refused_before_the_block_runs
    assert_raises(Pf2::Error) { Pf2.profile(out: "#{dir}/missing/out.json") { flunk } }
    assert_raises(ArgumentError) { Pf2.profile(out: 42) { flunk } }
    assert_raises(ArgumentError) { Pf2.profile(format: :bogus) { flunk } }
    assert_raises(ArgumentError) { Pf2.profile }
  end

  def test_the_first_profile_may_be_made_in_a_trap_handler
    run_ruby('trap("USR1") { Pf2.profile(out: "out.json") { burn(20) }; exit }; Process.kill("USR1", $$); sleep')

    assert_predicate total_ms(Pf2::Profile.load("#{dir}/out.json"), under: /burn/), :positive?
  end

  def test_the_first_samples_may_be_read_in_a_trap_handler
    out = run_ruby('trap("USR1") { p Pf2.profile { burn(20) }.samples.any?; exit }; Process.kill("USR1", $$); sleep')

    assert_equal "true\n", out
  end

  def test_programs_for_version_0_14_keep_working
    io = StringIO.new
    Pf2.profile(interval_ms: 9, time_mode: :cpu, out: io, format: :pf2prof) { early }

    assert_equal %w[early], parts(Marshal.load(io.string)) # rubocop:disable Security/MarshalLoad
    assert_equal 1, Pf2::Session.new(interval_ms: 1).configuration[:interval_ms]
  end
end
