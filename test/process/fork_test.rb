# frozen_string_literal: true

require "test_helper"
require_relative "../support/families"

class ForkTest < Pf2::TestCase
  include Families
  parallelize_me!

  def test_children_are_merged_once_however_they_end
    run_plain(<<~RUBY)
      Pf2.profile(out: "out.json", interval_ms: 1) do
        work_first
        Process.wait(fork { work_child; Process.wait(fork { work_grandchild; exit! }) })
        Process.wait(fork { work_second; exec "true" })
        Thread.new { Process.wait(fork { work_thread }) }.join
        Process.wait(fork || (work_third; exit))
        work_last
      end
    RUBY
    assert_work load_profile, :first, :child, :grandchild, :second, :thread, :third, :last
    assert_equal 6, load_profile.samples.map { _1.thread.pid }.uniq.size
    assert_files "out.json"
  end

  def test_children_can_be_left_out
    run_plain(<<~RUBY)
      Pf2.profile(out: "out.json", children: false) { Process.wait(fork || (work_child; exit)); work_last }
      Pf2.profile(out: "one.json", threads: [Thread.main]) { Thread.new { Process.wait(fork { work_child }) }.join }
    RUBY
    assert_work load_profile, :last
    assert_work load_profile("one.json")
    assert_files "out.json", "one.json"
  end

  def test_each_overlapping_session_gets_the_child
    run_plain(<<~RUBY)
      Pf2.profile(out: "out.json") { work_first; Pf2.profile(out: "inner.json") { Process.wait(fork { work_child }) } }
    RUBY
    assert_work load_profile, :first, :child
    assert_work load_profile("inner.json"), :child
  end

  def test_snapshots_see_finished_children_and_checkpoints_without_repeating_them
    run_plain(<<~RUBY)
      session = Pf2.start(interval_ms: 1)
      Process.wait(fork { work_first })
      living = fork { work_child; session.checkpoint; File.write(".ready", ""); await(".go"); work_last }
      await(".ready")
      session.snapshot.write("view.json")
      session.snapshot(reset: true).write("taken.json")
      File.write(".go", "")
      Process.wait(living)
      Pf2.stop.write("out.json")
    RUBY
    assert_work load_profile("view.json"), :first, :child
    assert_work load_profile("taken.json"), :first
    assert_work load_profile, :child, :last
  end

  def test_a_worker_may_profile_itself
    run_plain(<<~RUBY)
      Pf2.start
      Process.wait(fork { work_first; Pf2.start; work_child; Pf2.stop.write("worker.json") })
      Pf2.stop.write("out.json")
    RUBY
    assert_work load_profile("worker.json"), :child
    assert_work load_profile, :first, :child
  end

  def test_a_worker_that_changes_its_user_or_umask_is_merged
    File.chmod(0o755, dir, scratch)
    File.write("#{dir}/.work", "")
    File.chmod(0o666, "#{dir}/.work")
    run_plain(<<~RUBY)
      File.umask(0o077)
      Pf2.profile(out: "out.json") { Process.wait(fork { Process::Sys.setuid(65_534) if Process.uid.zero?; work_child }) }
    RUBY
    assert_work load_profile, :child
    assert_files "out.json"
  end

  def test_a_daemon_takes_the_session_with_it
    run_plain(<<~RUBY)
      Pf2.profile(out: "out.json") { work_first; Process.wait(fork { work_child }); Process.daemon; work_last }
    RUBY
    wait_for_file("out.json")
    assert_work load_profile, :first, :child, :last
    assert_files "out.json"
  end

  def test_a_child_that_leaves_the_block_after_its_parent_writes_beside_it
    run_plain(<<~RUBY)
      Pf2.profile(out: "out.json") { fork ? work_first : (await(".go"); work_child) }
      File.write(".go", "")
      Process.waitall
    RUBY
    assert_work load_profile, :first
    assert_work load_profile(wait_for_file("out.*.json")), :child
  end

  def test_a_session_that_is_never_stopped_leaves_nothing_behind
    ["", "exit!(0)", "exec 'true'"].each do |ending|
      run_plain("Pf2.start; Process.wait(fork {}); #{ending}")
      assert_files
    end
  end

  def test_a_destination_that_vanishes_does_not_lose_the_profile
    result = run_plain('Dir.mkdir("gone"); Pf2.profile(out: "gone/out.json") { work_first; Dir.rmdir("gone") }')

    assert_work load_profile(result.err[/the profile is in (\S+)/, 1]), :first
  end

  def test_files_stay_few_however_many_children_there_are
    result = run_plain(<<~RUBY)
      require "pf2/family"
      Pf2::Family.send(:remove_const, :MAX_PARTS)
      Pf2::Family::MAX_PARTS = 4
      Pf2.profile(out: "out.json", native: false, interval_ms: 1) do
        puts Array.new(8) {
          Array.new(3) { fork { work_child(10) } }.each { Process.wait(_1) }
          Dir["tmp/**/*.json"].size
        }.max
      end
    RUBY
    assert_operator Integer(result.out), :<=, 8
    assert_equal 25, load_profile.samples.map { _1.thread.pid }.uniq.size
    assert_work load_profile, :child
    assert_files "out.json"
  end
end
