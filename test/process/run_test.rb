# frozen_string_literal: true

require "test_helper"
require "pty"
require "shellwords"
require_relative "../support/families"

class RunTest < Pf2::TestCase
  include Families
  parallelize_me!

  PF2_RUN = [RbConfig.ruby, "#{ROOT}/exe/pf2", "run", "-o", "out.json"].freeze
  COUNT_SIGNALS = <<~RUBY
    seen = []
    %w[INT HUP TTIN].each { |signal| trap(signal) { seen << signal } }
    trap("TERM") { File.write(".seen", seen.join(" ")); exit 7 }
    File.write(".ready", "")
    loop { sleep 0.01; File.write(".count-\#{seen.size}", "") }
  RUBY

  def pf2_run(*arguments, env: {}) = run_command(*PF2_RUN, *arguments, env: family_env.merge("RUBYLIB" => nil, **env))

  def test_every_ruby_under_a_shell_is_merged
    write_program("Dir.chdir('/'); send(ARGV[0]); $stdout.write(ARGV[0])")
    result = pf2_run("--time-mode", "CPU", "--", "sh", "-c", "ruby app.rb work_first; ruby app.rb work_last; exit 9")

    assert_equal ["work_firstwork_last", 9], [result.out, result.status.exitstatus]
    assert_equal 1, result.err.scan("pf2: wrote #{dir}/out.json").size
    assert_equal :cpu, load_profile.stats[:time_mode].to_sym
    assert_work load_profile, :first, :last
    assert_files "out.json"
  end

  def test_bundle_exec_needs_no_pf2_in_the_gemfile
    File.write("#{dir}/Gemfile", "")
    write_program('require "pf2"; work_first; Bundler.with_original_env { system(*ruby("work_child")) }')
    File.write("#{dir}/tool.rb", "#!/usr/bin/env ruby\nload 'app.rb'", perm: 0o755)

    [%w[ruby app.rb], %w[./tool.rb]].each do |command|
      FileUtils.rm_f("#{dir}/.work")
      result = pf2_run("-q", "bundle", "exec", *command)

      assert_equal ["", 0], [result.err, result.status.exitstatus]
      assert_work load_profile, :first, :child
      assert_files "out.json"
    end
  end

  def test_a_killed_process_keeps_its_last_checkpoint_and_its_signal
    write_program("work_first; sleep 0.1 until Dir['tmp/**/*.live.json'].any? { File.size?(_1) }; Process.kill(9, $$)")

    assert_equal 9, pf2_run("ruby", "app.rb").status.termsig
    assert_work load_profile, :first
    assert_files "out.json"
  end

  def test_each_signal_arrives_once_whether_sent_to_pf2_or_to_its_group
    write_program(COUNT_SIGNALS)
    pid = spawn(family_env, *PF2_RUN, "-q", "ruby", "app.rb", chdir: dir, pgroup: true)
    wait_for_file(".ready")
    [[:INT, pid], [:INT, -pid], [:HUP, -pid], [:HUP, pid], [:TTIN, pid]].each.with_index(1) do |(signal, target), count|
      Process.kill(signal, target)
      wait_for_file(".count-#{count}")
    end
    Process.kill(:TERM, pid)

    assert_equal 7, Process.wait2(pid).last.exitstatus
    assert_equal "INT INT HUP HUP TTIN", File.read("#{dir}/.seen")
    assert_files "out.json"
  end

  def test_the_command_has_the_terminal
    write_program('puts "tty " + [$stdin, $stdout].all?(&:tty?).to_s; puts gets.upcase; work_first; puts :idle; sleep')
    PTY.spawn(family_env, *PF2_RUN, "ruby", "app.rb", chdir: dir) do |screen, keyboard, pid|
      assert_equal "tty true\r\n", screen.gets
      keyboard.puts "typed"
      assert_equal "typed\r\nTYPED\r\nidle\r\n", screen.gets("idle\r\n")
      keyboard.write "\C-c"
      assert_equal Signal.list["INT"], Process.wait2(pid).last.termsig
    end
    assert_work load_profile, :first
  end

  def test_the_job_can_be_suspended_and_resumed
    write_program('File.write(".ready", Process.ppid); await(".go"); work_first; exit 7')
    PTY.spawn(family_env, "bash", "--norc", "-i", chdir: dir) do |_screen, keyboard, shell|
      keyboard.puts "unset HISTFILE; #{PF2_RUN.shelljoin} -q ruby app.rb"
      pf2 = wait_until("the program") { File.size?("#{dir}/.ready") && File.read("#{dir}/.ready") }
      keyboard.write "\C-z"
      wait_until("pf2 to stop") { File.read("/proc/#{pf2}/status").match?(/^State:\s*T/) }
      keyboard.puts "touch .go; fg; exit $?"

      assert_equal 7, Process.wait2(shell).last.exitstatus
    end
    assert_work load_profile, :first
  end

  def test_an_ignored_signal_stays_ignored
    result = run_command("nohup", *PF2_RUN, "sh", "-c", "kill -HUP $$; echo alive", env: family_env)

    assert_equal "alive\n", result.out
    assert_match(/wrote no profile: the command started no Ruby/, result.err)
    assert_files
  end

  def test_a_ruby_with_no_extension_runs_unprofiled_after_one_warning
    File.write("#{dir}/other.rb", 'Object.send(:remove_const, :RUBY_VERSION); RUBY_VERSION = "2.7.8"')
    write_program('2.times { system("ruby", "-r./other", "-e", "p defined?(Pf2)") }; work_first')
    result = pf2_run("-q", "ruby", "app.rb")

    assert_equal ["nil\nnil\n", "pf2: ruby 2.7.8 runs unprofiled, because pf2 was not built for it\n"],
                 [result.out, result.err]
    assert_work load_profile, :first
  end

  def test_it_works_from_a_folder_with_a_space_in_its_name
    FileUtils.mkdir(home = "#{dir}/my gems")
    FileUtils.cp_r(["#{ROOT}/lib", "#{ROOT}/exe"], home)
    write_program("work_first")

    assert_succeeded run_command("ruby", "#{home}/exe/pf2", "run", "-o", "out.json", "ruby", "app.rb",
                                 env: family_env.merge("RUBYLIB" => nil))
    assert_work load_profile, :first
  end

  def test_mistakes_are_named_before_anything_runs
    { %w[no-such-program] => [127, /cannot run no-such-program/], %w[/] => [126, %r{cannot run /}],
      %w[--interval-ms 0 echo] => [2, /--interval-ms must be/], %w[-o missing/x.json echo] => [2, /missing/],
      [] => [2, /no command/] }.each do |arguments, (status, message)|
      result = pf2_run(*arguments)

      assert_equal ["", status], [result.out, result.status.exitstatus]
      assert_match message, result.err
      assert_files
    end
  end
end
