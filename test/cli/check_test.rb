# frozen_string_literal: true

require "test_helper"
require_relative "../support/synthetic"

class CheckTest < Pf2::TestCase
  def save(name, slow: 1000, factor: 1, calibration: nil)
    profile = Synthetic.profile(interval_ms: 4) do |p|
      p.sample("<main> a.rb:1;Cart#total a.rb:2", slow * factor).sample("<main> a.rb:1;Cart#tax a.rb:3", 4000 * factor)
      p.allocation("<main> a.rb:1;Cart#total a.rb:2", "Array", 900)
    end
    (calibration ? Pf2::Report.calibrated(profile, calibration) : profile).write("#{dir}/#{name}")
  end

  def assert_check(status, text, *arguments)
    result = run_pf2("check", *arguments, env: { "GITHUB_STEP_SUMMARY" => nil })
    assert_equal status, result.status.exitstatus, result.out + result.err
    assert_includes result.out + result.err, text
  end

  def test_a_slower_method_fails_and_is_named
    save("a.json")
    save("b.json", slow: 1500)
    assert_check 0, "passed", "--baseline", "a.json", "a.json"
    assert_check 1, "Cart#total got slower", "--baseline", "a.json", "--artifacts", "out", "b.json"
    assert_equal %w[diff.html profile.html profile.json.gz summary.md], Dir.children("#{dir}/out").sort
  end

  def test_calibration_excuses_the_machine_and_not_the_code
    save("a.json", calibration: 10.0)
    save("machine.json", factor: 2, calibration: 20.0)
    save("code.json", factor: 2, calibration: 10.0)
    assert_check 0, "Machine factor: 2.00", "--baseline", "a.json", "--artifacts", "out", "machine.json"
    assert_includes File.binread("#{dir}/out/diff.html")[/The whole is [^"]*/], "within noise"
    assert_check 1, "the total grew by 100%", "--baseline", "a.json", "code.json"
  end

  def test_budgets
    save("a.json")
    assert_check 0, "within", "--budget", "Cart#total=1.1 s", "--budget", "total=1,000 objects", "a.json"
    assert_check 1, "Cart#tax is over", "--budget", "Cart#tax=50%", "a.json"
    assert_check 1, "Cart#total is over", "--budget", "Cart#total=800 objects", "a.json"
    assert_check 2, "200ms", "--budget", "Cart#tax=soon", "a.json"
  end

  def test_an_empty_profile_and_a_failing_command_fail
    Synthetic.profile {}.write("#{dir}/empty.json")
    assert_check 1, "no samples", "--budget", "total=1s", "empty.json"
    assert_check 2, "nothing was checked", "--budget", "total=1s", "--", RbConfig.ruby, "-e", "exit 3"
  end

  def test_of_several_runs_the_first_to_pass_ends_the_check
    File.write("#{dir}/job.rb", <<~RUBY)
      def slow_start = sleep(0.1)
      File.write("runs", ".", mode: "a")
      File.size("runs") < 3 ? slow_start : sleep(0.02)
    RUBY
    command = ["--budget", "Object#slow_start=1ms", "--", RbConfig.ruby, "job.rb"]
    assert_check 1, "Object#slow_start is over", *command
    assert_check 0, "run 1 of 5 failed the check", "--runs", "5", *command
    assert_equal 3, File.size("#{dir}/runs")
  end

  def test_the_rake_task_updates_and_then_checks
    File.write("#{dir}/Rakefile", <<~RUBY)
      require "pf2/rake_task"
      def nap = sleep(Float(ENV["NAP"]))
      Pf2::RakeTask.new(:perf) { |t| t.baseline = "base/perf.json.gz"; t.profile { nap } }
    RUBY
    rake = ->(task, nap) { run_command(RbConfig.ruby, "-S", "rake", task, "NAP=#{nap}") }
    assert_predicate rake.call("perf:update", 0.05).status, :success?
    slow = rake.call("perf", 0.6)
    refute_predicate slow.status, :success?
    assert_includes slow.out, "Object#nap got slower"
  end
end
