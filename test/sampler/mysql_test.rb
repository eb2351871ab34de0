# frozen_string_literal: true

require "etc"
require_relative "sampler_case"

# mysql2 waits for its server and parses rows inside one method, and releases the GVL for every row.
class MysqlTest < SamplerCase
  JITS.each do |engine, flags|
    define_method(:"test_waiting_for_the_server_is_told_from_parsing_rows_under_#{engine}") do
      profile, spent = with_server { record_apart(File.read("#{__dir__}/fixtures/queries.rb"), flags:) }

      waiting = total_ms(profile, thread: "worker", under: "Object#slow_query", state: %i[blocked cpu_wait])
      assert_in_epsilon spent[:waiting], waiting, 0.1
      assert_in_epsilon spent[:parsing], total_ms(profile, under: "Object#many_rows", state: %i[running gc]), 0.1
      longest = profile.samples.select { _1.thread.name == "worker" && _1.state == :blocked }.max_by(&:duration_ms)
      assert_includes longest.frames.map(&:library), "mysql2.so"
      assert_operator total_ms(profile, under: /\Arb_mysql_result_/, state: %i[running gc]), :>, 0.3 * spent[:parsing]
    end
  end

  private

  def with_server
    Dir.mkdir("#{dir}/data")
    server = spawn("mariadbd", "--user=#{Etc.getpwuid.name}", "--datadir=#{dir}/data", "--socket=#{dir}/my.sock",
                   "--skip-networking", "--skip-grant-tables", "--skip-innodb", "--default-storage-engine=Aria",
                   %i[out err] => "#{dir}/server.log")
    600.times { sleep 0.05 unless File.socket?("#{dir}/my.sock") }
    assert_path_exists "#{dir}/my.sock", File.read("#{dir}/server.log")
    yield
  ensure
    Process.kill(:KILL, server) && Process.wait(server) if server
  end
end
