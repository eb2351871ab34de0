# frozen_string_literal: true

require "zlib"
require_relative "sampler_case"

class WallTimeTest < SamplerCase
  ON_CPU = %i[running gc cpu_wait].freeze
  # A thread that wakes on a busy machine has to wait for a CPU.
  ASLEEP = %i[blocked cpu_wait].freeze
  PHASES = { ruby: ON_CPU, asleep: ASLEEP, pipe: ASLEEP, c_call: ON_CPU, zlib: ON_CPU, stall: ASLEEP,
             behind: %i[gvl_wait], short_waits: ON_CPU + ASLEEP }.freeze

  JITS.each do |engine, flags|
    define_method(:"test_every_way_to_spend_time_has_its_state_and_length_under_#{engine}") do
      profile, spent = record_apart(File.read("#{__dir__}/fixtures/phases.rb"), flags:)

      PHASES.each do |phase, states|
        assert_in_epsilon spent[phase][:wall], total_ms(profile, under: "Phases.#{phase}", state: states), 0.1, phase
        assert_in_delta spent[phase][:cpu], total_ms(profile, under: "Phases.#{phase}", state: %i[running gc]), 45,
                        phase
      end
      { asleep: "Kernel#sleep", pipe: "IO#read", stall: "Calls.sleep_holding_gvl" }.each do |phase, call|
        assert_operator total_ms(profile, thread: "worker", under: call, state: :blocked), :>,
                        0.85 * spent[phase][:wall]
      end
      assert_tiled profile
    end
  end

  def test_threads_parked_throughout_are_blocked_where_they_stand
    queue = Queue.new
    parked = named_thread("parked") { queue.pop }
    Thread.pass until parked.stop?
    profile = record { sleep 0.1 }
    queue.close && parked.join

    assert_in_epsilon profile.stats[:duration_ms],
                      total_ms(profile, thread: "parked", under: "Thread::Queue#pop", state: :blocked), 0.05
  end

  def test_short_waits_are_shared_out_by_their_length
    spent = Hash.new(0)
    profile = record do
      300.times { { long_wait: 2400, brief_wait: 600 }.each { |name, us| spent[name] += elapsed { send(name, us) } } }
    end
    share = total_ms(profile, under: "WallTimeTest#brief_wait") / total_ms(profile, under: /#(long|brief)_wait/)
    assert_in_delta spent[:brief_wait] / spent.values.sum, share, 0.1
  end

  def test_bursts_that_no_signal_hits_are_charged_to_where_they_wait
    profile, facts = record_apart(<<~RUBY)
      def bursts = 200.times { [burn(1), Calls.wait_us(200)] }
      Pf2.profile { Calls.block_real_time_signals; began = cpu_ms; bursts; facts[:cpu] = cpu_ms - began }
    RUBY
    assert_in_epsilon facts[:cpu], total_ms(profile, under: "Object#bursts", state: :running), 0.1
  end

  def test_a_first_call_that_blocks_with_the_gvl_is_seen_though_the_helper_was_sleeping_through_calm_work
    profile, = record_apart("Pf2.profile { [burn(130), Calls.sleep_holding_gvl(85), burn(10)] }")
    assert_operator total_ms(profile, under: "Calls.sleep_holding_gvl", state: :blocked), :>, 70
  end

  def test_garbage_collection_is_charged_to_the_code_that_allocated
    profile, facts = record_apart(<<~RUBY)
      def litter = (kept = []; 1_500_000.times { kept[_1 % 200_000] = +"litter" })
      Pf2.profile { began = GC.total_time; litter; GC.start; facts[:gc] = (GC.total_time - began) / 1e6 }
    RUBY
    assert_in_epsilon facts[:gc], total_ms(profile, state: :gc), 0.1
    assert_in_epsilon total_ms(profile, state: :gc), total_ms(profile, state: :gc, under: /Object#litter|GC.start/),
                      0.05
    pauses = profile.markers.select { _1.kind == :gc }.map { _1.data.values_at(:kind, :reason) }
    assert_includes pauses, %w[major method]
    assert_includes pauses, %w[minor newobj]
  end

  def test_sharing_a_core_is_waiting_for_a_cpu_and_not_blocking
    core = File.read("/proc/self/status")[/^Cpus_allowed_list:\s*(\d+)/, 1]
    profile, facts = record_apart(<<~RUBY)
      require "zlib"
      system("taskset", "-acp", "#{core}", Process.pid.to_s, out: File::NULL, exception: true)
      rival = spawn("timeout", "20", "sh", "-c", "while :; do :; done")
      data = Random.new(1).bytes(5_000_000)
      Pf2.profile do
        began = wall_ms - cpu_ms
        [burn(150), Zlib.deflate(data)]
        facts[:off_cpu] = wall_ms - cpu_ms - began
      ensure
        Process.kill(:TERM, rival)
      end
    RUBY
    assert_operator facts[:off_cpu], :>, 80
    assert_in_epsilon facts[:off_cpu], total_ms(profile, state: :cpu_wait), 0.1
  end

  def test_each_thread_has_one_track_with_its_last_name
    asleep = named_thread("asleep") { sleep }
    Thread.pass until asleep.stop?
    renamed = nil
    profile = record do
      50.times { named_thread("worker #{_1}") { burn(1) }.join }
      (renamed = named_thread("first name") { [burn(1), Thread.current.name = "second name"] }).join
      Thread.new { burn(1) }.join
    end
    asleep.kill.join

    tracks = profile.threads.map(&:name)
    expected = ["main", "asleep", "second name", "thread at wall_time_test.rb:#{__LINE__ - 5}"]
    expected += Array.new(50) { "worker #{_1}" }
    assert_equal expected.sort, tracks.select { expected.include?(_1) }.sort
    assert_equal renamed.object_id, profile.threads.find { _1.name == "second name" }.id
  end

  def test_m_n_threads_and_ractors_each_have_their_own_time
    profile, = record_apart(<<~RUBY, env: { "RUBY_MN_THREADS" => "1" })
      Warning[:experimental] = false
      # Ruby itself can crash at exit, if an M:N thread has yet to finish ending.
      at_exit { $stdout.flush && exit!($!.nil?) }
      def in_thread = 10.times { [Calls.compute(5), sleep(0.005)] }
      def in_ractor = 3.times { fib(28) }
      Pf2.profile do
        ractors = Array.new(2) { Ractor.new { in_ractor } }
        Array.new(4) { Thread.new { in_thread } }.each(&:join)
        ractors.each { _1.respond_to?(:value) ? _1.value : _1.take }
      end
    RUBY
    assert_in_epsilon 200, total_ms(profile, under: "Object#in_thread", state: :running), 0.15
    in_ractors = profile.samples.select { names(_1).include?("Object#in_ractor") }
    assert_equal 2, in_ractors.map { _1.thread.ractor }.uniq.count(&:positive?)
    assert_tiled profile
  end

  private

  def long_wait(microseconds) = Calls.wait_us(microseconds)
  def brief_wait(microseconds) = Calls.wait_us(microseconds)

  def assert_tiled(profile)
    profile.samples.group_by(&:thread).each do |thread, samples|
      assert_in_epsilon thread.end_ms - thread.start_ms, samples.sum(&:duration_ms), 0.02, thread.name
    end
  end
end
