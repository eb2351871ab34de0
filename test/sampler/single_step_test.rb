# frozen_string_literal: true

require_relative "sampler_case"

class SingleStepTest < SamplerCase
  STEPPER = CFixture.build("#{__dir__}/fixtures/stepper.c")

  (defined?(RubyVM::ZJIT) ? JITS.merge(zjit: ["--zjit"]) : JITS).each do |engine, flags|
    define_method(:"test_a_capture_after_every_instruction_neither_faults_nor_allocates_under_#{engine}") do
      step_through("risky_operations", *flags) => { steps:, samples:, dropped:, names: }

      assert_operator steps, :>, 20_000
      assert_operator samples, :>, 0.9 * steps
      assert_includes 1..(steps / 20), dropped[:stack_changing], "the window of an escaping environment was not hit"
      assert_includes names, "block (2 levels) in Operations#escape"
      refute_includes names, "(unknown frame)"
    end
  end

  def test_so_does_one_while_m_n_threads_and_ractors_start_switch_and_end
    step_through("m_n_operations", "RUBY_MN_THREADS" => "1", "RUBY_MAX_CPU" => "1") => { steps:, samples:, threads: }

    assert_operator steps, :>, 20_000
    assert_operator samples, :>, 0.6 * steps
    # On Ruby 3.3 the stepping does not get as far as the Ractor's block.
    assert_operator threads.first(3).min, :>=, 2, "the stepping did not follow a switch"
  end

  private

  def step_through(program, *flags, **env)
    result = run_command(RbConfig.ruby, *flags, "-rpf2", "-r#{STEPPER}", "#{__dir__}/fixtures/#{program}.rb",
                         env: { "LD_PRELOAD" => STEPPER, **env })
    assert_predicate result.status, :success?, result.err
    JSON.parse(result.out, symbolize_names: true)
  end
end
