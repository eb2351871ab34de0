# frozen_string_literal: true

require_relative "sampler_case"

class AllocationsTest < SamplerCase
  def test_estimates_match_the_vms_count_and_do_not_fall_in_step_with_a_loop
    profile, facts = record_apart(<<~RUBY)
      class Rare; end
      def common = 9.times { Object.new }
      Pf2.profile(allocations: 100) do
        before = GC.stat(:total_allocated_objects)
        100_000.times { common; Rare.new }
        facts[:total] = GC.stat(:total_allocated_objects) - before
      end
    RUBY
    assert_in_epsilon facts[:total], profile.allocations.sum(&:count), 0.05
    assert_in_epsilon 100_000, profile.allocations.select { _1.class_name == "Rare" }.sum(&:count), 0.15
    assert_in_epsilon 900_000, profile.allocations.select { names(_1).include?("Object#common") }.sum(&:count), 0.05
  end

  def test_every_allocation_can_be_recorded
    profile = record(allocations: 1) { 200_000.times { Rational(1, 3) } }
    assert_equal 200_000, profile.allocations.select { _1.class_name == "Rational" }.sum(&:count)
  end

  def test_a_leak_leads_the_retained_objects_through_compaction
    profile, = record_apart(<<~RUBY)
      class Leak; end
      def leak = ($kept ||= []) << Leak.new
      def litter = 20.times { Object.new }
      GC.auto_compact = true
      Pf2.profile(allocations: 10, retained: true) do
        4.times { [5000.times { leak; litter }, GC.compact] }
        $kept.fill(nil, 0, 10_000)
      end
    RUBY
    by_class = profile.allocations.group_by(&:class_name).transform_values { _1.sum(&:count) }

    assert_in_epsilon 10_000, by_class["Leak"], 0.15
    assert_operator by_class.except("Leak").values.sum, :<, 1000
    assert_match(/Object#leak/, run_pf2("top", "--allocations", "profile.json").out.lines.grep(/Object#/).first)
  end

  { ended_before_the_start: "ended; Pf2.start(**options)",
    ended_later: "Pf2.start(**options); litter; ended",
    failed_to_start: "Pf2.start(**options); litter; Ractor.new { options } rescue nil" }.each do |fate, start|
    define_method(:"test_freeing_a_ractor_that_#{fate}_is_safe_with_compaction") do
      profile, = record_apart(<<~RUBY)
        Warning[:experimental] = false
        def ended = [Ractor.new { 1 }].each { _1.respond_to?(:value) ? _1.value : _1.take }.size && sleep(0.1)
        def litter = Array.new(100_000) { Object.new }.size
        options = { allocations: 1, retained: true }
        #{start}
        2.times { [litter, GC.start, GC.compact] }
        Pf2.stop
      RUBY
      assert profile.allocations.sum(&:count) < 150_000 || profile.stats[:notes].grep(/Ractor/).any?
    end
  end

  def test_ractors_are_refused_at_the_start_and_end_the_sampling_later
    facts = evaluate(<<~RUBY)
      Warning[:experimental] = false
      notes = Pf2.profile(allocations: 1) { $ractor = Ractor.new { Ractor.receive }; 1000.times { +"" } }.stats[:notes]
      { notes:, error: (Pf2.start(allocations: 1) rescue $!.message), running: Pf2.running? }
    RUBY
    assert_match(/ended when a Ractor was created/, facts[:notes].join)
    assert_match(/while other Ractors run/, facts[:error])
    refute facts[:running]
  end
end
