# frozen_string_literal: true

require "test_helper"
require "json"
require "support/servers"

class ServeTest < Pf2::TestCase
  include Servers

  PAGE_URL = %r{(http://127\.0\.0\.1:\d+/\h{32}/)}

  def fetch_profile(url)
    response = get(url)
    assert_equal "200", response.code, response.body
    File.binwrite("#{dir}/fetched.json", response.body)
    Pf2::Profile.load("#{dir}/fetched.json")
  end

  def post(url) = Net::HTTP.post(URI(url), "", "content-type" => "text/plain")

  def test_a_scripts_profile_is_still_there_after_it_ends_and_only_under_the_token
    server = start_server(*PF2, "serve", "-p", "0", "--", RbConfig.ruby, "-e", "def nap = sleep(0.2); nap; exit 3")
    url = server.await(PAGE_URL)
    server.await(/still being served/)

    2.times { assert_operator total_ms(fetch_profile("#{url}profile"), under: "Object#nap"), :>=, 195 }
    assert_equal "\x1f\x8b".b, get("#{url}download?format=pprof").body[0, 2]
    assert_equal %w[400 404 404 409], [get("#{url}download?format=doc"), get("#{url}view?request=1-1"),
                                       get("#{url}view?recording=1"), post("#{url}record?seconds=1")].map(&:code)
    %w[/ /profile /status /live.js].each { assert_equal "404", get(URI.join(url, _1)).code }
    assert_equal 3, server.stop(:INT).exitstatus
    assert_equal ["fetched.json", "server-0.log"], Dir.children(dir).sort
  end

  def test_a_taken_port_is_a_clear_error_and_the_command_does_not_run
    TCPServer.open("127.0.0.1", 0) do |taken|
      result = run_pf2("serve", "-p", taken.addr[1].to_s, "--", "touch", "ran")
      assert_match(/\Apf2: port #{taken.addr[1]} is already in use.*-p/, result.err)
      refute_path_exists "#{dir}/ran"
    end
  end

  def test_the_live_page_shows_every_worker_of_a_puma_cluster
    server = start_blog(*PF2, "serve", "-p", "0", "-o", "#{dir}/out.json", "--", "puma", "--workers", "2")
    page = server.await(PAGE_URL)
    app = server.await(PUMA_URL)
    server.await(/booted.*booted/m)
    %w[posts posts/1 report].each { get("#{app}/#{_1}") }

    workers = server.output.scan(/\(PID: (\d+)\) booted/).flatten.map(&:to_i)
    assert_empty workers - fetch_profile("#{page}profile").samples.map { _1.thread.pid }
    requests = eventually { JSON.parse(get("#{page}status").body)["requests"].then { _1 if _1.size == 3 } }
    report = requests.find { _1["endpoint"] == "ReportsController#show" }
    alone = fetch_profile("#{page}profile?request=#{report["pid"]}-#{report["id"]}")
    assert_in_epsilon report["duration_ms"], total_ms(alone, under: "ReportsController#show"), 0.25
    assert_equal %w[405 400], [get("#{page}record?seconds=1"), post("#{page}record?seconds=9999")].map(&:code)

    browser = run_command("node", "#{__dir__}/live_page.js", page, app)
    assert_predicate browser.status, :success?, browser.err
    recorded = spans(Pf2::Profile.load("#{dir}/recording.json.gz"), "request")
    assert_equal ["PostsController#show"], recorded.map { _1.data[:endpoint] }

    server.stop
    assert_equal 4, spans(Pf2::Profile.load("#{dir}/out.json"), "request").size
  end
end
