# frozen_string_literal: true

require "test_helper"
require "support/pyroscope"
require "support/servers"

# Rack without Rails: Rack 2, Sinatra, a bare config.ru and fibers.
class RackAppsTest < Pf2::TestCase
  include Servers

  def test_the_middleware_passes_its_tests_on_rack_2
    rack2 = Gem.path.flat_map { Dir["#{_1}/../rack2/gems/rack-2*/lib"] }.first
    assert rack2, "Rack 2 is not installed: run bin/setup"
    script = "require 'servers/middleware_test'; puts Rack.release"
    result = run_command(RbConfig.ruby, "-I#{rack2}", "-I#{ROOT}/test", "-e", script)
    assert_predicate result.status, :success?, result.out + result.err
    assert_match(/\A2\./, result.out)
  end

  def test_pf2_run_names_sinatras_routes_and_follows_a_streamed_body
    File.write("#{dir}/app.rb", <<~RUBY)
      require "sinatra"
      set port: 0, bind: "127.0.0.1"
      get("/users/:id") { stream { |out| 2.times { sleep 0.05; out << params[:id] } } }
      at_exit { warn "Rails was loaded" if defined?(Rails) || defined?(ActiveSupport) }
    RUBY
    server = start_server(*PF2, "run", "-o", "out.json", "--", RbConfig.ruby, "app.rb")
    url = server.await(PUMA_URL)
    assert_equal %w[77 404], [get("#{url}/users/7").body, get("#{url}/missing").code]
    server.stop

    streamed, missing = spans(Pf2::Profile.load("#{dir}/out.json"), "request").sort_by(&:start_ms)
    assert_equal ["GET /users/:id", "(unrouted)"], [streamed, missing].map { _1.data[:endpoint] }
    assert_operator streamed.duration_ms, :>=, 100
    refute_includes server.output, "Rails was loaded"
  end

  def test_a_config_ru_gets_the_middleware_and_the_hooks_activate_no_gem
    File.write("#{dir}/config.ru", "run ->(_env) { [200, {}, []] }")
    pyroscope = Pyroscope.new
    assert_equal "[] 1\n", run_ruby(<<~RUBY)
      active = Gem.loaded_specs.keys
      ENV.update("PF2_PUSH_URL" => "#{pyroscope.url}", "PF2_PUSH_APP" => "app", "PF2_DUMP_SIGNAL" => "USR2")
      require "pf2/integrations"
      require "pf2/serve/agent"
      activated = Gem.loaded_specs.keys - active
      require "rack"
      app = Rack::Builder.parse_file("config.ru")
      puts "\#{activated} \#{Pf2.profile { app.call({}) }.markers.count { _1.name == "request" }}"
    RUBY
  ensure
    pyroscope&.close
  end

  def test_only_slow_requests_are_kept_in_each_forked_worker
    assert_equal "slow slow\n", run_ruby(<<~RUBY)
      require "pf2/middleware"
      app = Pf2::Middleware.new(->(env) { sleep env["pause"]; [200, {}, []] }, slower_than_ms: 400, dir: "slow")
      visit = -> { { "fast" => 0, "slow" => 0.41 }.each { app.call("pf2.endpoint" => _1, "pause" => _2) } }
      app.call("pause" => 0)
      worker = fork(&visit)
      visit.call
      Process.wait(worker)
      profiles = Dir["slow/*"].map { Pf2::Profile.load(_1) }
      puts profiles.flat_map { _1.markers.filter_map { |span| span.data[:endpoint] if span.name == "request" } }.join(" ")
    RUBY
  end

  def test_requests_on_fibers_of_one_thread_are_told_apart
    run_ruby(<<~RUBY)
      require "async"
      require "pf2/middleware"
      def left = burn(20)
      def right = burn(20)
      work = ->(env) { 4.times { send(env["pf2.endpoint"]); Async::Task.current.sleep(0.001) }; [200, {}, []] }
      app = Pf2::Middleware.new(work, secret: "s", dir: ".", interval_ms: 1)
      Async do |task|
        %w[left right].each { |name| task.async { app.call("pf2.endpoint" => name, "HTTP_X_PF2_PROFILE" => "s") } }
      end
    RUBY
    %w[left right].permutation do |own, other|
      profile = Pf2::Profile.load(Dir["#{dir}/request-*-#{own}-*"].first)
      assert_in_delta 80, total_ms(profile, under: "Object##{own}", state: :running), 25
      assert_equal 0, total_ms(profile, under: "Object##{other}")
      assert_equal [own], spans(profile, "request").map { _1.data[:endpoint] }
    end
  end
end
