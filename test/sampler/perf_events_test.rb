# frozen_string_literal: true

require_relative "sampler_case"

class PerfEventsTest < SamplerCase
  def test_page_faults_show_under_the_method_that_touched_the_memory
    pages = nil
    profile = record(event: %i[page_faults minor_faults], period: 50) { [burn(20), pages = Calls.touch_mb(100)] }

    %i[page_faults minor_faults].each do |event|
      touched = profile.events.select { _1.name == event && names(_1).last == "Calls.touch_mb" }
      assert_in_epsilon pages, touched.sum(&:count), 0.05
    end
  end

  def test_a_hardware_counter_counts_or_is_refused_by_name
    assert_operator record(event: :cycles, period: 1_000_000) { burn(50) }.events.sum(&:count), :>, 10_000_000
  rescue Pf2::Error => e
    assert_match(/cannot sample on cycles: this machine has no such counter/, e.message)
    assert_operator total_ms(record { burn(20) }), :>=, 20
  end

  def test_descriptors_are_capped_and_go_to_the_threads_that_run
    descriptors = -> { Dir.children("/proc/self/fd").size }
    before = descriptors.call
    queue = Queue.new
    profile = record(time_mode: :cpu, interval_ms: 0.5) do
      idle = Array.new(200) { Thread.new { queue.pop } }
      Thread.pass until queue.num_waiting == idle.size
      assert_operator descriptors.call, :<=, before + 128
      named_thread("busy") { burn(400) }.join
      queue.close && idle.each(&:join)
    end

    assert_operator profile.samples.count { _1.thread.name == "busy" }, :>, 200
    assert_operator descriptors.call, :<=, before
  end
end
