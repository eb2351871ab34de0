# frozen_string_literal: true

require "net/http"
require "test_helper"
require "support/synthetic"

class ViewCommandTest < Pf2::TestCase
  HEADLESS = { "BROWSER" => nil, "DISPLAY" => nil, "WAYLAND_DISPLAY" => nil }.freeze

  def setup = Synthetic.profile { _1.sample("Shop#render shop.rb:1", 30) }.write("#{dir}/p.json.gz")

  def test_with_no_display_it_serves_the_page_and_the_profile_until_interrupted
    viewing do |said|
      download = Net::HTTP.get_response(URI(URI.decode_www_form_component(said[%r{/from-url/(\S+)}, 1])))

      assert_includes Net::HTTP.get(URI(said[/http:\S+/])), "Shop#render"
      assert_equal "*", download["access-control-allow-origin"]
      assert_in_delta 30, total_ms(Pf2::Profile.load(StringIO.new(download.body)))
      assert_includes said, "ssh -L"
    end
  end

  def test_it_opens_the_chosen_browser
    File.mkfifo("#{dir}/opened")
    viewing("BROWSER" => %(sh -c 'echo "$0" > opened')) do |said|
      assert_equal said[/http:\S+/], Timeout.timeout(60) { File.read("#{dir}/opened") }.chomp
    end
  end

  def test_a_missing_browser_is_no_error
    viewing("BROWSER" => "#{dir}/no-browser") { assert_match(/could not start a browser.*Viewer:/m, _1) }
  end

  def test_it_saves_the_page_with_sources
    File.write("#{dir}/shop.rb", "the_source_line\n")

    assert_predicate run_pf2("view", "--sources", "-o", "p.html", "p.json.gz").status, :success?
    assert_includes File.read("#{dir}/p.html", encoding: "UTF-8"), "the_source_line"
  end

  def test_it_does_not_write_over_the_profile
    assert_match(/is the profile itself/, run_pf2("view", "-o", "./p.json.gz", "p.json.gz").err)
    assert_in_delta 30, total_ms(Pf2::Profile.load("#{dir}/p.json.gz"))
  end

  private

  def viewing(env = {})
    # A test run in the background inherits an ignored SIGINT.
    command = [RbConfig.ruby, "-I#{ROOT}/lib", "-e", 'trap("INT") { raise Interrupt }; load ARGV.shift']
    command += ["#{ROOT}/exe/pf2", "view", "p.json.gz"]
    IO.popen(HEADLESS.merge(env), command, chdir: dir, err: %i[child out]) do |io|
      yield Timeout.timeout(60) { io.gets("to stop.") }
    ensure
      Process.kill(:INT, io.pid)
    end

    assert_predicate Process.last_status, :success?
  end
end
