# frozen_string_literal: true

require_relative "sampler_case"

# Ways in which the sampler's hooks could change a program, hang it or lose a thread.
class HarmlessnessTest < SamplerCase
  RACTORS = <<~RUBY
    Warning[:experimental] = false
    def finish(ractor) = ractor.respond_to?(:value) ? ractor.value : ractor.take
    def for_ms(milliseconds) = (stop = wall_ms + milliseconds; yield while wall_ms < stop)
  RUBY

  def test_hooks_hide_no_constant_and_survive_being_aliased
    assert_equal [0, "named", true], evaluate(<<~RUBY)
      constants = -> { Class.new.singleton_class.constants + Thread.constants + Kernel.singleton_class.constants }
      before = constants.call
      Pf2.profile do
        { Class => :inherited, Thread => :name= }.each do |owner, name|
          owner.alias_method(:"old_\#{name}", name)
          owner.define_method(name) { |argument| send(:"old_\#{name}", argument) }
        end
        $facts = [(constants.call - before).size, Thread.new {}.tap { _1.name = "named" }.name, Class.new.is_a?(Class)]
      end
      $facts
    RUBY
  end

  def test_an_exception_that_arrives_anywhere_in_the_first_start_is_raised
    swallowed = evaluate(<<~RUBY)
      Pf2::Session.new
      (1..150).reject do |call|
        child = fork do
          left = call
          TracePoint.new(:c_call) { Thread.current.raise(Interrupt) if (left -= 1).zero? }.enable { Pf2.start }
          exit!(left.positive?)
        rescue Interrupt
          exit!(true)
        end
        Process.wait2(child).last.success?
      end
    RUBY
    assert_empty swallowed
  end

  def test_an_exception_that_arrives_anywhere_in_stopping_is_raised_once_the_profile_is_written
    outcomes = evaluate(<<~'RUBY')
      (1..40).map do |call|
        left = call
        trace = TracePoint.new(:c_call) do
          Thread.current.raise(Interrupt) if caller.any?(/session\.rb.*stop/) && (left -= 1).zero?
        end
        Pf2.profile(out: "#{call}.json") { trace.enable }
        left.positive? ? "past the end" : "swallowed"
      rescue Interrupt
        File.exist?("#{call}.json") ? "written" : "lost"
      ensure
        trace.disable
      end
    RUBY
    assert_equal ["written"], outcomes.uniq - ["past the end"]
  end

  def test_writing_to_a_stream_lets_in_no_exception_that_the_program_has_put_off
    written = nil
    assert_raises(IOError) do
      Thread.handle_interrupt(Object => :never) do
        File.open("#{dir}/out.json", "w") { |file| Pf2.profile(out: file) { Thread.current.raise(IOError) } }
        written = Pf2::Profile.load("#{dir}/out.json")
      end
    end
    assert_kind_of Pf2::Profile, written
  end

  def test_evaluated_code_that_was_sampled_is_let_go_long_before_the_next_routine_batch
    assert_operator evaluate(<<~'RUBY'), :<, 50
      require "objspace"
      text = "Calls.compute(2)\n##{"-" * 50_000}"
      code = -> { GC.start || ObjectSpace.count_imemo_objects[:imemo_iseq] }
      Pf2.start(interval_ms: 1)
      before = code.call
      200.times { eval(text) }
      code.call - before
    RUBY
  end

  def test_thousands_of_spans_that_never_end_are_all_counted
    unfinished = evaluate(<<~RUBY, limit: 30)
      Pf2.profile { 30_000.times { Pf2.begin_span("job", id: _1) } }.stats[:dropped][:unfinished_span]
    RUBY
    assert_equal 30_000, unfinished
  end

  def test_a_ractor_annotates_and_changes_its_labels_beside_collections_and_batches
    assert_equal "fine", evaluate(<<~RUBY, limit: 30)
      #{RACTORS}
      session = Pf2::Session.new.start
      ractor = Ractor.new do
        Pf2.late_label(a: 1) { |labels| for_ms(500) { [labels[:z] = 1, labels.delete(:z), Pf2.mark("x", b: :c)] } }
        "fine"
      end
      for_ms(500) { [GC.start(full_mark: false), session.reset] }
      finish(ractor)
    RUBY
  end

  def test_sampling_and_gc_markers_go_on_after_a_ractor_is_freed
    profile, = record_apart(<<~RUBY)
      #{RACTORS}
      def afterwards = [burn(200), GC.start]
      session = Pf2::Session.new.start
      5.times { finish(Ractor.new { 1 }) }
      [sleep(0.05), session.snapshot, 3.times { GC.start }, session.reset, afterwards]
      session.stop
    RUBY
    assert_in_epsilon 200, total_ms(profile, under: "Measuring#burn", state: :running), 0.1
    assert_includes profile.markers.map(&:kind), :gc
  end

  def test_the_thread_that_forked_is_seen_by_a_session_that_another_starts
    assert_in_epsilon 100, evaluate(<<~RUBY), 0.15
      Pf2.start(children: false)
      IO.popen("-") do |child|
        next child.read.to_f if child

        session = Thread.new { Pf2::Session.new.start }.value
        burn(100)
        print total_ms(session.stop, thread: "main", state: :running)
      end
    RUBY
  end

  def test_brief_resumes_stay_within_the_memory_limit
    assert_operator evaluate(<<~RUBY), :<, 8
      resident = -> { File.read("/proc/self/status")[/VmRSS:\\s*(\\d+)/, 1].to_i / 1024 }
      session = Pf2::Session.new(max_memory_mb: 8).start
      cycle = -> count { count.times { session.pause.resume } }
      cycle.call(500)
      before = resident.call
      cycle.call(5000)
      resident.call - before
    RUBY
  end

  def test_a_thread_subclass_with_its_own_status_is_adopted
    worker = Class.new(Thread) { def status = raise(NotImplementedError) }.new { sleep }
    Thread.pass until worker.stop?
    assert_includes record { sleep 0.01 }.threads.map(&:id), worker.object_id
  ensure
    worker.kill.join
  end
end
