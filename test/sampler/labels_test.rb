# frozen_string_literal: true

require_relative "sampler_case"

class LabelsTest < SamplerCase
  def test_no_sample_has_the_label_of_another_stack
    profile = record(interval_ms: 0.5) do
      Array.new(4) do
        Thread.new { 20.times { |turn| work(%i[red blue][turn % 2], raising: (turn % 3).zero?) } }
      end.each(&:join)
    end
    assert_labels_match profile
  end

  def test_labels_belong_to_a_fiber
    profile = record(interval_ms: 0.5) do
      fibers = %i[red blue].map { |colour| Fiber.new { Pf2.label(colour:) { loop { [send(colour), Fiber.yield] } } } }
      15.times { [fibers.each(&:resume), plain] }
    end
    assert_labels_match profile
    assert_equal [{}], labels_under(profile, "LabelsTest#plain")
  end

  def test_inner_labels_add_to_outer_ones_that_were_set_before_the_start
    profile = Pf2.label(a: 1, b: :outer) { record { Pf2.label(b: "inner", c: 1..2, d: 0.5) { 5.times { plain } } } }
    assert_equal [{ a: 1, b: "inner", c: "1..2", d: 0.5 }], labels_under(profile, "LabelsTest#plain")
  end

  def test_a_label_keeps_the_text_that_it_was_given
    buffer = +""
    profile = record do
      %w[red blue].each { |name| Pf2.label(colour: buffer.replace(name)) { 4.times { send(name) } } }
    end
    assert_labels_match profile
  end

  def test_a_late_label_holds_for_samples_that_were_collected_before_it_was_known
    session = Pf2::Session.new.start
    Pf2.late_label(endpoint: "unknown") do |labels|
      5.times { plain }
      assert_equal [{ endpoint: "unknown" }], labels_under(session.snapshot, "LabelsTest#plain")
      Pf2.label(inner: true) { 5.times { plain } }
      labels[:endpoint] = "posts#index"
    end
    profile = session.stop
    assert_equal [{ endpoint: "posts#index" }, { endpoint: "posts#index", inner: true }],
                 labels_under(profile, "LabelsTest#plain")
  end

  def test_a_late_label_outlasts_a_pause
    session = Pf2::Session.new.start
    Pf2.late_label(step: "old") do |labels|
      5.times { plain }
      session.pause.resume
      labels[:step] = "new"
    end
    assert_equal [{ step: "new" }], labels_under(session.stop, "LabelsTest#plain")
  end

  def test_an_interrupt_never_leaves_a_label_behind
    left = Array.new(5) do
      started = Queue.new
      worker = Thread.new do
        started << true
        loop { Pf2.label(a: 1) {} }
      rescue IOError
        Thread.current[:pf2_labels]
      end
      started.pop
      worker.raise(IOError)
      worker.value
    end
    assert_equal [nil], left.uniq
  end

  private

  def red = Calls.compute(5)
  def blue = Calls.compute(5)
  def plain = Calls.compute(5)

  def work(colour, raising:)
    Pf2.label(colour:) { [send(colour), Thread.pass, raising && raise(IOError)] }
  rescue IOError
    nil
  end

  def labels_under(profile, name) = profile.samples.select { names(_1).include?(name) }.map(&:labels).uniq

  def assert_labels_match(profile)
    %w[red blue].each { assert_equal [{ colour: _1 }], labels_under(profile, "LabelsTest##{_1}") }
  end
end
