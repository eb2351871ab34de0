# frozen_string_literal: true

require "test_helper"
require "net/http"
require "pf2/web/server"

class WebServerTest < Pf2::TestCase
  Response = Pf2::Web::Response

  def setup
    @server = Pf2::Web::Server.new(patience: 1).start
    @server.get("") { Response.html("<p>home") }
    @server.get("echo") { Response.text(_1.params["text"]) }
    @server.get("broken") { raise IOError, "it broke" }
    @server.post("change") { Response.text("changed") }
  end

  def teardown
    @server.close
    super
  end

  def get(url) = Net::HTTP.get_response(URI(url))

  def exchange(text)
    TCPSocket.open("127.0.0.1", @server.port) do |socket|
      socket.write(text)
      socket.read
    end
  end

  def test_serves_on_loopback_under_the_token_with_cors
    assert_match %r{\Ahttp://127\.0\.0\.1:\d+/\h{32}/\z}, @server.url
    response = get(@server.url)
    assert_equal ["<p>home", "*"], [response.body, response["access-control-allow-origin"]]
    assert_equal "a b/é\n", get(@server.url("echo?text=a+b%2F%C3%A9")).body.force_encoding("UTF-8")
  end

  def test_serves_nothing_without_the_token
    ["", "echo", "#{"0" * 32}/", "#{"0" * 32}/echo"].each do |path|
      response = get("http://127.0.0.1:#{@server.port}/#{path}")
      assert_equal ["404", nil], [response.code, response["access-control-allow-origin"]]
    end
  end

  def test_adds_the_slash_that_relative_links_need
    assert_equal URI(@server.url).path, get(@server.url.chop)["location"]
  end

  def test_get_does_not_reach_a_route_that_changes_things
    assert_equal "405", get(@server.url("change")).code
    assert_equal "changed\n", Net::HTTP.post(URI(@server.url("change")), "a=1", "content-type" => "text/plain").body
  end

  def test_a_failing_route_gives_its_message
    response = get(@server.url("broken"))
    assert_equal ["500", "it broke\n"], [response.code, response.body]
  end

  def test_refuses_what_is_not_http_or_too_large
    assert_match %r{\AHTTP/1.1 400 }, exchange("hello\r\n\r\n")
    assert_match %r{\AHTTP/1.1 431 }, exchange("GET / HTTP/1.1\r\nCookie: #{"a" * 90_000}")
  end

  def test_a_silent_client_delays_nobody_and_is_dropped
    TCPSocket.open("127.0.0.1", @server.port) do |silent|
      assert_equal "200", get(@server.url).code
      assert_empty silent.read
    end
  end

  def test_a_taken_port_is_a_clear_error
    error = assert_raises(Pf2::Error) { Pf2::Web::Server.new(port: @server.port) }
    assert_includes error.message, "port #{@server.port} is already in use"
  end

  def test_firefox_profiler_link_holds_the_escaped_url
    escaped = @server.firefox_profiler_url("profile?id=1").delete_prefix("https://profiler.firefox.com/from-url/")
    assert_equal URI.encode_www_form_component(@server.url("profile?id=1")), escaped
  end
end
