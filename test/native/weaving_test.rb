# frozen_string_literal: true

require "test_helper"
require_relative "../support/woven_stacks"

class WeavingTest < Pf2::TestCase
  include WovenStacks

  SPIN = "Spinner.spin > spinner_spin > spin"
  NESTED = <<~RUBY
    def inner(ms) = Spinner.spin(ms)
    def outer(ms) = Spinner.around { inner(ms) }
  RUBY
  NESTED_STACK = "Object#outer > Spinner.around > spinner_around > call_block > block in Object#outer > " \
                 "Object#inner > #{SPIN}".freeze
  PARSING = <<~RUBY
    $res = {}
    def parse_and_store(s) = (k, v = s.split("="); ($res[k] ||= []) << v)
    lines = Array.new(100) { "\#{"key" * 300}\#{_1}=value" }
    burn(200) { lines.each { parse_and_store(_1) } }
  RUBY

  ENGINES.each do |engine, flags|
    define_method(:"test_c_that_yields_is_in_its_true_order_under_#{engine}") do
      assert_mostly profile_of("#{NESTED} 50.times { outer(2) }", flags:), NESTED_STACK
    end

    define_method(:"test_work_in_libruby_shows_under_its_method_under_#{engine}") do
      assert_mostly profile_of(PARSING, flags:), "Object#parse_and_store > rb_hash_aref", share: 0.03
    end

    define_method(:"test_fibers_have_native_frames_under_#{engine}") do
      profile = profile_of(<<~RUBY, flags:)
        #{NESTED}
        steps = Enumerator.new { |values| loop { values << outer(2) } }
        25.times { Fiber.new { outer(2) }.resume && steps.next }
      RUBY

      assert_mostly profile, NESTED_STACK
    end
  end

  def test_the_interpreter_and_the_start_of_a_thread_are_hidden
    profile = profile_of("burn(50); Thread.new { [1].each { burn(50) } }.join")

    assert_empty native_frames(profile).map(&:name).grep(/\A(rb_)?vm_|start|\Amain\z|clone|rb_yield|pf2/)
    assert_empty(profile.samples.reject { _1.frames.first.name.match?(/\A(<main>|block |\()/) }.map(&:frames))
  end

  def test_a_c_method_called_from_c_has_its_own_functions
    assert_mostly profile_of("Spinner.forward(100)"), "Spinner.forward > spinner_forward > #{SPIN}"
  end

  def test_c_that_runs_without_the_gvl_shows_on_every_kind_of_thread
    [{}, { "RUBY_MN_THREADS" => "1" }].each do |env|
      profile = profile_of("Thread.new { Spinner.without_gvl(100) }.join", env:)

      assert_mostly profile, "Spinner.without_gvl > spinner_without_gvl"
      assert_operator total_ms(profile, under: "spin_unlocked"), :>, 0.75 * total_ms(profile)
    end
  end

  def test_a_wait_has_the_frames_that_released_the_gvl
    profile = profile_of("Thread.new { 3.times { Spinner.wait(30) } }.join", options: { time_mode: :wall })

    assert_mostly profile, "Spinner.wait > spinner_wait > wait_for_reply"
    assert_empty native_frames(profile).map(&:name).grep(/hook|sched_to|pf2/)
  end

  def test_a_call_that_blocks_with_the_gvl_has_its_frames
    profile = profile_of("Spinner.around { Spinner.stall(400) }", options: { time_mode: :wall })

    assert_mostly profile, "Spinner.around > spinner_around > call_block > block (2 levels) in <main> > " \
                           "Spinner.stall > spinner_stall > stall > nanosleep"
  end

  def test_a_deep_ruby_stack_keeps_the_native_frames_near_its_leaf
    profile = profile_of("#{NESTED} def dive(n) = n.zero? ? outer(100) : [1].each { dive(n - 1) }; dive(1000)")

    assert_mostly profile, NESTED_STACK
  end

  def test_a_deep_native_stack_is_whole
    assert_mostly profile_of("Spinner.deep(900, 100)"), "Spinner.deep > spinner_deep > #{"descend > " * 900}spin"
  end

  def test_a_deeper_one_keeps_its_leaf_and_every_ruby_frame
    profile = profile_of("def caller_of_c = Spinner.deep(1500, 100); caller_of_c")

    assert_mostly profile, "Object#caller_of_c > Spinner.deep > (native frames left out) > descend"
    assert_mostly profile, "spin > inlined_loop"
  end

  def test_a_stripped_libruby_shows_its_exported_functions
    libruby = File.join(*RbConfig::CONFIG.values_at("libdir", "LIBRUBY_SONAME"))
    stripped = File.join(dir, File.basename(libruby))
    CFixture.run("strip", "-o", stripped, libruby)
    # Ruby seeks its standard library beside libruby, and so would libruby its own libraries.
    env = { "LD_PRELOAD" => stripped, "RUBYLIB" => $LOAD_PATH.join(":"), "LD_LIBRARY_PATH" => File.dirname(libruby) }
    profile = profile_of("#{NESTED} outer(100)\n#{PARSING}", flags: %w[--disable-gems], env:)

    assert_mostly profile, NESTED_STACK
    assert_mostly profile, "Object#parse_and_store > rb_hash_aref", share: 0.03
    assert_empty native_frames(profile).map(&:name).grep(/libruby|\Arb_str_split_m\z/)
  end
end
