# frozen_string_literal: true

require "test_helper"
require "support/servers"

class DumpTest < Pf2::TestCase
  include Servers

  def dump(server, pid)
    Process.kill(:USR2, pid)
    Pf2::Profile.load(server.await(/wrote (\S+-#{pid}-1\.json\.gz)/))
  end

  def test_the_signal_dumps_the_recent_past_of_a_forked_worker_and_the_program_goes_on
    File.write("#{dir}/app.rb", <<~RUBY)
      $stdout.sync = true
      trap("USR2") { puts "the app heard it too" }
      Pf2.dump_on("sigusr2", history: 1)
      def long_ago = sleep(0.1)
      def lately = sleep
      Process.wait(fork { long_ago; sleep 1.5; puts "worker \#{$$}"; lately })
    RUBY
    server = start_server(RbConfig.ruby, "-rpf2", "app.rb")
    worker = Integer(server.await(/worker (\d+)/))
    sleep 0.1
    profile = dump(server, worker)

    assert_equal [worker], profile.samples.map { _1.thread.pid }.uniq
    assert_operator total_ms(profile, under: "Object#lately"), :>, 0
    assert_operator total_ms(profile, under: "Object#long_ago", state: :blocked), :<, 20
    server.await(/the app heard it too/)
    assert_predicate server, :running?
  end

  def test_a_variable_adds_the_signal_to_pf2_run
    server = start_server(*PF2, "run", "-o", "out.json", "--", RbConfig.ruby, "-e", "sleep 0.1; warn $$; sleep",
                          env: { "PF2_DUMP_SIGNAL" => "USR2", "PF2_DUMP_DIR" => dir })
    profile = dump(server, Integer(server.await(/^(\d+)$/)))
    assert_operator total_ms(profile, under: "Kernel#sleep"), :>=, 90
  end

  def test_a_bad_signal_or_folder_is_refused_at_once
    assert_match(/one of .*USR2.*not "KILL"/, assert_raises(ArgumentError) { Pf2.dump_on("KILL") }.message)
    assert_includes assert_raises(Pf2::Error) { Pf2.dump_on("USR2", dir: "#{dir}/missing") }.message, "missing"
  end
end
