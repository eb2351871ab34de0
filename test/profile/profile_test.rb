# frozen_string_literal: true

require "test_helper"
require "support/soundness"
require_relative "examples"

class ProfileTest < Pf2::TestCase
  include Soundness

  def shop = @shop ||= Examples.shop

  def test_samples_have_their_frames_from_the_root
    assert_equal [["<main>", "app.rb", 1, :app, nil], ["Cart#total", "cart.rb", 7, :app, nil],
                  ["Hash#[]", nil, nil, :c_method, nil], ["rb_hash_aref", nil, nil, :native, "libruby.so"]],
                 shop.samples.first.frames.map(&:to_a)
    assert_equal [false, false, false, true], shop.samples.first.frames.map(&:native?)
    assert_equal "Cart#total (cart.rb:7)", shop.samples.first.frames[1].to_s
  end

  def test_samples_say_when_where_and_in_what_state
    rows = shop.samples.map { [_1.thread.name, _1.start_ms, _1.duration_ms, _1.state, _1.holds_gvl?] }
    assert_equal [["main", 0, 12, :running, true], ["main", 12, 8, :running, true], ["main", 20, 2.5, :gc, true],
                  ["main", 22.5, 40, :blocked, false], ["main", 62.5, 0.5, :running, true],
                  ["worker", 5, 10, :running, true], ["worker", 15, 7, :gvl_wait, false],
                  ["worker", 22, 3, :cpu_wait, false]], rows
    assert_equal [{ endpoint: "cart#show" }, {}], shop.samples.map(&:labels).uniq
    assert_equal %i[unknown jit], shop.samples.map(&:engine).uniq
    assert_equal [["main", 1, 100, 0, true, 0, 63], ["worker", 2, 101, 2, true, 0, 25]], shop.threads.map(&:to_a)
  end

  def test_rows_share_their_parts_and_cannot_be_changed
    first, second, third = shop.samples
    assert_same second.frames, third.frames
    assert_same first.frames.first, second.frames.first
    assert_same first.thread, shop.markers.first.thread
    assert Ractor.shareable?(shop.samples)
  end

  def test_markers_allocations_events_and_counters
    data = { endpoint: "cart#show", status: 200, ratio: 0.25, cached: false, type: nil }
    assert_equal([["request", :span, 0, 62.5, data, 1], ["cache miss", :mark, 63, nil, {}, 1]],
                 shop.markers.map { [_1.name, _1.kind, _1.start_ms, _1.duration_ms, _1.data, _1.count] })
    allocations = shop.allocations.map { [_1.frames.last.name, _1.class_name, _1.count] }
    assert_equal [["Cart#total", "Array", 500]], allocations
    assert_equal([["Cart#total", :page_faults, 64]], shop.events.map { [_1.frames.last.name, _1.name, _1.count] })
    assert_equal [["queue depth", 100, [[1, 3], [40, 7.5]]]], shop.counters.map(&:to_a)
  end

  def test_stats_and_inspect
    expected = { started_at: Time.at(1_700_000_000), duration_ms: 63, time_mode: :wall, samples: 8, dropped: {},
                 interval_ms: 1, interval_delivered_ms: 6.6, notes: ["A note."] }
    assert_equal expected, shop.stats.slice(*expected.keys)
    assert_equal "#<Pf2::Profile 63.0 ms of wall time, samples: 8, threads: 2>", shop.inspect
  end

  def test_rows_survive_the_garbage_collector
    rows = %i[samples markers allocations events counters]
    expected = rows.map { Examples.shop.public_send(_1) }
    profile = shop
    begin
      GC.stress = true
      profile.markers
    ensure
      GC.stress = false
    end
    rows.each { profile.public_send(_1) }
    GC.verify_compaction_references(expand_heap: true, toward: :empty)
    assert_equal(expected, rows.map { profile.public_send(_1) })
  end

  def test_merge_puts_processes_on_one_timeline
    child = Synthetic.profile(started_at_ms: 1_700_000_000_100) { _1.thread("main", pid: 200).sample("child", 5) }
    merged = assert_sound(Pf2::Profile.merge([child, shop]))
    assert_equal [100, 101, 200], merged.threads.map(&:pid)
    assert_equal [100, 5], merged.samples.last.to_h.values_at(:start_ms, :duration_ms)
    assert_equal merged, Pf2::Profile.merge(shop, child)
    assert_raises(ArgumentError) { Pf2::Profile.merge([]) }
    assert_raises(ArgumentError) { Pf2::Profile.merge([shop, "profile.json"]) }
  end

  def test_keep_last_and_shrink_to_leave_the_original_alone
    recent = assert_sound(shop.keep_last(0.0105))
    assert_equal([[0, 10], [10, 0.5]], recent.samples.map { [_1.start_ms, _1.duration_ms] })
    assert_equal Examples.shop, shop

    whole = Synthetic.random(seed: 1, samples: 4000)
    shrunk = assert_sound(whole.shrink_to(50_000))
    assert_operator shrunk.samples.size, :<, whole.samples.size / 4
    assert_in_delta total_ms(whole, state: :blocked), total_ms(shrunk, state: :blocked), 1e-6
    assert_match(/max_memory_mb/, shrunk.stats[:notes].first)
  end

  def test_a_profile_cannot_be_made_without_its_data
    assert_raises(TypeError) { Pf2::Profile.new }
    assert_equal shop, shop.dup
  end
end
