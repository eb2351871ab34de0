# frozen_string_literal: true

require_relative "sampler_case"

class AnnotationsTest < SamplerCase
  def test_nested_spans_on_threads_and_fibers_match_a_stopwatch
    bounds = {}
    profile = record do
      Array.new(4) do |thread|
        Thread.new do
          fibers = Array.new(2) { |fiber| Fiber.new { nest("#{thread}.#{fiber}", bounds) } }
          2.times { fibers.each(&:resume) }
        end
      end.each(&:join)
    end

    spans = spans(profile).to_h { [_1.name, _1] }
    assert_equal bounds.keys.sort, spans.keys.sort
    bounds.each { |name, (inside, outside)| assert_includes inside..outside, spans[name].duration_ms }
    assert_equal 8, spans.values.map { [_1.thread, _1.fiber] }.uniq.size
  end

  def test_marks_counts_and_data_are_kept
    profile = record do
      Pf2.mark(:miss, key: :a, size: 2, ratio: 0.5, hit: false, none: nil, range: 1..2)
      assert_equal 7, Pf2.span("render", view: "v") { |data| data[:rows] = 7 }
      [3, 4.5, Float::NAN].each { Pf2.count("depth", _1) }
    end

    mark = profile.markers.find { _1.name == "miss" }
    assert_equal [nil, { key: "a", size: 2, ratio: 0.5, hit: false, none: nil, range: "1..2" }],
                 [mark.duration_ms, mark.data]
    assert_equal [{ view: "v", rows: 7 }], spans(profile).map(&:data)
    assert_equal [3, 4.5], profile.counters.find { _1.name == "depth" }.points.map(&:last)
  end

  def test_spans_survive_exceptions_and_those_left_open_are_shown
    profile, = record_apart(<<~RUBY)
      Pf2.profile do
        Pf2.span("raises") { [Pf2.begin_span("skipped"), raise(IOError)] } rescue nil
        Pf2.end_span
        Thread.new { Pf2.begin_span("thread ended") }.join
        Fiber.new { Pf2.begin_span("still open") }.resume
      end
    RUBY

    assert_equal({ "raises" => nil, "skipped" => true, "thread ended" => true, "still open" => true },
                 spans(profile).to_h { [_1.name, _1.data[:unfinished]] })
    assert_equal [3, 1], profile.stats[:dropped].values_at(:unfinished_span, :unmatched_end_span)
  end

  def test_a_span_that_was_open_at_a_snapshot_or_in_an_earlier_profile_is_not_shown_again
    record { Pf2.begin_span("earlier") }
    session = Pf2::Session.new.start
    Pf2.span("once") { session.snapshot }
    profile = session.pause.stop

    assert_equal([["once", {}]], spans(profile).map { [_1.name, _1.data] })
    assert_nil profile.stats[:dropped][:unfinished_span]
  end

  def test_an_oversized_annotation_is_kept_and_its_loss_is_counted
    profile = record { Pf2.mark("é" * 5000, (1..40).to_h { [:"k#{_1}", _1] }) }
    mark = profile.markers.find { _1.kind == :mark }

    assert_equal ["#{"é" * 1022}…", 32], [mark.name, mark.data.size]
    assert_equal 9, profile.stats[:dropped][:annotation_cut]
  end

  def test_spans_follow_pause_and_history
    session = Pf2::Session.new(history: 0.6).start
    Pf2.span("forgotten") { nil }
    sleep 0.7
    session.pause
    Pf2.span("paused") { nil }
    session.resume
    Pf2.span("kept") { nil }
    assert_equal ["kept"], spans(assert_sound(session.stop)).map(&:name)
  end

  def test_a_million_spans_stay_within_the_memory_limit
    facts = evaluate(<<~RUBY)
      peak = -> { File.read("/proc/self/status")[/VmHWM:\\s*(\\d+)/, 1].to_i / 1024 }
      Pf2.profile { burn(10) }
      before = peak.call
      profile = Pf2.profile(max_memory_mb: 32) { 1_000_000.times { Pf2.span("step") {} } }
      { grown: peak.call - before, spans: profile.markers.select { _1.name == "step" }.sum(&:count) }
    RUBY
    assert_operator facts[:grown], :<=, 32
    assert_equal 1_000_000, facts[:spans]
  end

  def test_the_vm_explains_a_slow_boot_without_discarding_jit_code
    File.write("#{dir}/slow.rb", "class Slow; end; Calls.compute(60); eval('1')")
    profile, facts = record_apart(<<~RUBY, flags: ["--yjit"])
      compiled = -> { RubyVM::YJIT.runtime_stats[:compiled_iseq_count] }
      def hot = 1 + 1
      100.times { hot }
      Pf2.profile do
        Thread.new { [require("./slow"), sleep(0.4)] }.join
        before = compiled.call
        i = 0
        hot while (i += 1) < 100
        facts[:recompiled] = compiled.call - before
      end
    RUBY
    vm = profile.markers.select { _1.kind == :vm }.to_h { [_1.name, _1] }

    assert_equal ["class", "compile", "load", "thread end", "thread start"], (vm.keys | ["thread end"]).sort
    assert_equal ["slow.rb", "Slow"], [File.basename(vm["load"].data[:path]), vm["class"].data[:name]]
    assert_includes 45..(profile.stats[:duration_ms] - 380), vm["load"].duration_ms
    assert_equal 0, facts[:recompiled]
    assert_empty ["Heap (live objects)", "Resident memory (MB)", "JIT compile time (ms)"] - profile.counters.map(&:name)
  end

  private

  def spans(profile) = profile.markers.select { _1.kind == :span }

  # Notes for each span what a stopwatch read just inside it, and just outside.
  def nest(name, bounds)
    bounds["outer #{name}"] = [nil, nil].tap do |outer|
      outer[1] = elapsed { Pf2.span("outer #{name}") { outer[0] = elapsed { inner("inner #{name}", bounds) } } }
    end
  end

  def inner(name, bounds)
    inside = nil
    outside = elapsed { [Pf2.begin_span(name), inside = elapsed { [sleep(0.01), Fiber.yield] }, Pf2.end_span] }
    bounds[name] = [inside, outside]
  end
end
