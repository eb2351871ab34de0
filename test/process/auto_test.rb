# frozen_string_literal: true

require "test_helper"
require_relative "../support/families"

class AutoTest < Pf2::TestCase
  include Families
  parallelize_me!

  def test_it_names_a_new_file_and_says_what_is_in_it
    result = run_auto('Dir.chdir("/"); work_first', env: { "PF2_OUT" => nil })
    name = wait_for_file("pf2-*.json")

    assert_includes result.err, "pf2: wrote #{dir}/#{name}\n"
    assert_operator result.err.lines.size, :>, 1
    assert_work load_profile(name), :first
    assert_files name
  end

  def test_every_ending_keeps_its_status_and_output
    ["", "exit 3", "raise 'boom'", "abort 'no'", "Process.kill(:TERM, $$); sleep", "exit!(4)", "Process.exit!(5)",
     "exec 'sh', '-c', 'exit 6'", "exec 'no-such-program'", "$stderr.close"].each do |ending|
      source = "puts 'hello'; warn 'there'; Thread.new { sleep }; work_first(20); #{ending}"
      plain = run_auto(source, env: { "RUBYOPT" => nil }, flags: ["-w"])
      FileUtils.rm_f(["#{dir}/out.json", "#{dir}/.work"])
      profiled = run_auto(source, env: { "PF2_QUIET" => "1" }, flags: ["-w"])

      assert_equal(*[plain, profiled].map { [_1.out, _1.err, _1.status.to_i] }, ending)
      assert_predicate work_ms(load_profile, :first), :positive?, ending
      assert_files "out.json"
    end
  end

  def test_it_outlasts_at_exit_blocks_registered_before_it
    File.write("#{dir}/early.rb", "at_exit { work_last }")

    assert_succeeded run_auto("at_exit { work_second }", flags: ["-r./early"])
    assert_work load_profile, :second, :last
  end

  def test_it_activates_no_gem
    source = "Process.wait(fork {}); at_exit { p Gem.loaded_specs.keys, Thread.list.size }"

    assert_equal run_auto(source, env: { "RUBYOPT" => nil }).out, run_auto(source).out
  end

  def test_a_bad_setting_stops_the_program_before_it_starts
    { "PF2_TIME_MODE" => "fast", "PF2_OUT" => "missing/out.json", "PF2_FORMAT" => "png" }.each do |name, value|
      result = run_auto("puts 'ran'", env: { name => value })

      assert_equal ["", 1], [result.out, result.status.exitstatus]
      assert_match(/\Apf2: .*#{value}.*\n\z/, result.err)
      assert_files
    end
  end

  def test_a_sampler_that_cannot_start_leaves_the_program_running
    File.write("#{dir}/limit.rb", "Process.setrlimit(:SIGPENDING, 0)")
    result = run_auto("puts 'ran'", flags: ["-r./limit"])

    assert_equal ["ran\n", 0], [result.out, result.status.exitstatus]
    assert_match(/\Apf2: process \d+ is not profiled: .*timer.*\n\z/, result.err)
    assert_files
  end

  def test_forked_and_spawned_children_share_the_file
    assert_succeeded run_auto(<<~RUBY)
      work_first
      Process.wait(fork { work_child; exec(*ruby("work_second")) })
      system(*ruby("Process.wait(fork { work_grandchild }); work_third"), chdir: "/")
      system({ "PF2_OUT" => "own.json" }, *ruby("work_last"))
    RUBY
    assert_work load_profile, :first, :child, :second, :grandchild, :third
    assert_work load_profile("own.json"), :last
    assert_files "out.json", "own.json"
  end

  def test_without_children_only_the_first_process_is_profiled
    assert_succeeded run_auto(<<~RUBY, env: { "PF2_CHILDREN" => "no" })
      Process.wait(fork { work_child })
      system(*ruby("work_second"))
      exec(*ruby("work_last"))
    RUBY
    assert_work load_profile, :last
    assert_files "out.json"
  end

  def test_each_stage_of_an_exec_lands_once
    assert_succeeded run_auto(<<~RUBY)
      work_first
      worker = fork { File.write(".ready", ""); await(".go"); work_child }
      await(".ready")
      begin
        exec "/no/such/program"
      rescue Errno::ENOENT
        work_second
      end
      exec(*ruby("File.write('.go', ''); Process.wait(\#{worker}); work_last"))
    RUBY
    assert_work load_profile, :first, :second, :child, :last
    assert_files "out.json"
  end

  def test_an_export_holds_both_sides_of_an_exec
    assert_succeeded run_auto('work_first; exec(*ruby("work_last"))', env: { "PF2_OUT" => "out.folded" })
    assert_equal %w[work_first work_last], File.read("#{dir}/out.folded").scan(/work_[fl]\w+/).uniq.sort
    assert_files "out.folded"
  end

  def test_a_child_that_outlives_the_first_process_writes_beside_it_with_its_own_children
    assert_succeeded run_auto(<<~RUBY)
      fork do
        work_second
        Pf2::Auto.session.checkpoint
        File.write(".ready", "")
        await(".go")
        Process.wait(fork { work_grandchild })
      end
      await(".ready")
      work_first
    RUBY
    beside = wait_for_file("out.*.json")
    assert_work load_profile(beside), :second
    File.write("#{dir}/.go", "")
    wait_until("the child") { work_ms(load_profile(beside), :grandchild).positive? }

    assert_work load_profile, :first
    assert_work load_profile(beside), :second, :grandchild
    assert_files "out.json", beside
  end

  def test_a_daemon_writes_beside_the_first_file
    assert_succeeded run_auto("work_first; Process.daemon; work_last")
    beside = wait_for_file("out.*.json")

    assert_work load_profile, :first
    assert_work load_profile(beside), :last
    assert_files "out.json", beside
  end

  def test_children_save_what_they_can_when_the_first_process_is_killed
    run_auto(<<~RUBY)
      Process.wait(fork { work_first })
      parent = Process.pid
      fork { sleep 0.01 while Process.ppid == parent; work_last }
      Process.kill(:KILL, parent)
    RUBY
    beside = wait_for_file("out.*.json")

    assert_work load_profile(beside), :first, :last
    assert_files beside
  end
end
