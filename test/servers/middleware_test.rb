# frozen_string_literal: true

require "test_helper"
require "support/servers"
require "pf2/middleware"
require "rack"
require "rack/mock"

class MiddlewareTest < Pf2::TestCase
  include Servers

  TEXT = { "content-type" => "text/plain" }.freeze

  def stack(**options, &app)
    middleware = Pf2::Middleware.new(Rack::Lint.new(app), dir: "#{dir}/profiles", **options.except(:authorize),
                                     &options[:authorize])
    Rack::MockRequest.new(Rack::Lint.new(middleware))
  end

  def ok(body = ["ok"]) = [200, TEXT.dup, body]
  def files = Dir["#{dir}/profiles/*"]
  def saved = files.map { Pf2::Profile.load(_1) }
  def endpoint_ms(profile, name) = profile.samples.select { _1.labels[:endpoint] == name }.sum(&:duration_ms)

  def test_labels_the_whole_request_with_a_route_that_is_known_only_at_its_end
    client = stack do |env|
      burn(60)
      env["pf2.endpoint"] = "late"
      [201, TEXT.dup, ["made"]]
    end
    profile = Pf2.profile { assert_equal "made", client.post("/users/7?token=abc").body }

    assert_equal [{ endpoint: "late", method: "POST", status: 201 }], spans(profile, "request").map(&:data)
    burning = profile.samples.select { |sample| sample.frames.any? { _1.name.end_with?("burn") } }
    assert_equal [{ endpoint: "late" }], burning.map(&:labels).uniq
  end

  def test_never_names_a_request_by_its_path
    client = stack { ok }
    profile = Pf2.profile { client.get("/users/7") }
    assert_equal ["(unrouted)"], spans(profile, "request").map { _1.data[:endpoint] }
  end

  def test_a_streamed_body_is_part_of_its_request
    chunks = Enumerator.new { |out| %w[a b].each { out << _1 if sleep(0.05) } }
    client = stack { ok(chunks) }
    profile = Pf2.profile { assert_equal "ab", client.get("/").body }

    assert_operator spans(profile, "request").sum(&:duration_ms), :>=, 100
    assert_operator endpoint_ms(profile, "(unrouted)"), :>=, 90
  end

  def test_a_body_offers_what_the_apps_body_does
    closed = 0
    file = Struct.new(:to_path) { define_method(:close) { closed += 1 } }.new(__FILE__)
    Pf2.profile do
      [file, ->(_stream) {}, Rack::BodyProxy.new(["a"]) {}].each do |body|
        wrapped = Pf2::Middleware.new(->(_) { ok(body) }).call({}).last
        %i[each call to_ary to_path].each { assert_equal body.respond_to?(_1), wrapped.respond_to?(_1), _1 }
        wrapped.close
      end
    end
    assert_equal 1, closed
  end

  def test_a_hijacking_response_is_untouched_and_its_request_ends_without_a_close
    response = [200, { "rack.hijack" => ->(_stream) {} }, Rack::BodyProxy.new([]) {}]
    middleware = Pf2::Middleware.new(->(_) { response }, dir: "#{dir}/profiles", every: 2)
    2.times { assert_same response, middleware.call({}) }
    assert_equal 1, files.size
    refute_predicate Pf2, :recording?
  end

  def test_a_profile_is_saved_once_the_server_says_that_the_response_is_finished
    env = { "HTTP_X_PF2_PROFILE" => "s", "rack.response_finished" => [] }
    status, headers, = Pf2::Middleware.new(->(_) { ok }, dir: "#{dir}/profiles", secret: "s").call(env)
    assert_empty files
    env["rack.response_finished"].each { _1.call(env, status, headers, nil) }
    assert_equal 1, files.size
  end

  def test_hands_back_the_very_response_while_nothing_records
    response = ok(["a"].each)
    assert_same response, Pf2::Middleware.new(->(_) { response }).call({})
  end

  def test_nested_middlewares_make_one_span
    inner = Pf2::Middleware.new(->(_) { ok }, dir: "#{dir}/profiles", secret: "s3")
    profile = Pf2.profile { Pf2::Middleware.new(inner).call("HTTP_X_PF2_PROFILE" => "s3") }
    assert_equal [1, 1], [spans(profile, "request").size, files.size]
  end

  def test_on_demand_profiling_needs_the_secret
    [nil, "", " "].each { stack(secret: _1) { ok }.get("/?pf2", "HTTP_X_PF2_PROFILE" => "") }
    client = stack(secret: "s3cret\n") { ok }
    [{}, { "HTTP_X_PF2_PROFILE" => "s3crex" }].each { client.get("/?pf2=s3cret", _1) }
    assert_empty files

    client.get("/", "HTTP_X_PF2_PROFILE" => "s3cret")
    assert_equal 1, files.size
    refute_predicate Pf2, :recording?
  end

  def test_a_block_authorises_the_requests_that_ask
    client = stack(authorize: ->(env) { env.fetch("HTTP_X_ROLE") == "admin" }) { ok }
    client.get("/", "HTTP_X_ROLE" => "admin")
    client.get("/?pf2", "HTTP_X_ROLE" => "guest")
    _, err = capture_subprocess_io { assert_equal "ok", client.get("/?pf2").body }
    assert_match(/could not authorise a profile: key not found/, err)
    assert_empty files

    client.get("/?page=2&pf2", "HTTP_X_ROLE" => "admin")
    assert_equal 1, files.size
  end

  def test_profiles_one_request_in_n
    client = stack(every: 3) { ok }
    7.times { client.get("/") }
    assert_equal 2, files.size
  end

  def test_the_folder_keeps_the_newest_profiles_that_fit_and_all_other_files
    FileUtils.mkdir_p("#{dir}/profiles")
    File.write("#{dir}/profiles/baseline.json.gz", "x" * 100_000)
    client = stack(every: 2, max_dir_mb: 0.01) { |env| ok.tap { env["pf2.endpoint"] = "../n#{env["QUERY_STRING"]}" } }
    1.upto(60) { client.get("/?#{_1}") }

    baseline, *own = files
    assert_match(/baseline/, baseline)
    assert_includes 1..(0.01 * 1024 * 1024), own.sum { File.size(_1) }
    assert(own.any? { _1.include?("-n60-") } && own.none? { _1.include?("-n2-") }, own.inspect)
  end

  def test_eight_overlapping_requests_each_get_their_own_profile_and_one_may_raise
    arrived = Queue.new
    gate = Queue.new
    client = stack(secret: "s") do |env|
      name = env["pf2.endpoint"] = env["PATH_INFO"]
      arrived << name
      gate.pop
      Pf2.span("work", name:) { sleep 0.03 }
      name == "/0" ? raise(KeyError, "from the app") : ok([name])
    end
    threads = Array.new(8) { |index| Thread.new { body_or_error(client, "/#{index}") } }
    8.times { arrived.pop }
    gate.close

    assert_equal ["from the app", *(1..7).map { "/#{_1}" }], threads.map(&:value)
    requests = saved.map { assert_holds_one_request(_1).data.values_at(:endpoint, :status) }
    assert_equal [["/0", 500], *(1..7).map { ["/#{_1}", 200] }], requests.sort
    refute_predicate Pf2, :recording?
  end

  def body_or_error(client, path)
    client.get(path, "HTTP_X_PF2_PROFILE" => "s").body
  rescue KeyError => e
    e.message
  end

  def assert_holds_one_request(profile)
    request, *others = spans(profile, "request")
    assert_empty others
    assert_equal [request.data[:endpoint]], spans(profile, "work").map { _1.data[:name] }
    own, holders = profile.samples.partition { _1.thread.id == request.thread.id }
    assert_equal [{ endpoint: request.data[:endpoint] }], own.map(&:labels).uniq
    assert_in_epsilon request.duration_ms, own.sum(&:duration_ms), 0.02
    assert_operator holders.sum(&:duration_ms), :<=, total_ms(profile, state: :gvl_wait) + 1
    request
  end

  def hog(until_closed) = (fib(15) until until_closed.closed?)

  def test_a_profile_holds_whoever_kept_the_gvl_from_its_request_and_nobody_else
    done = Queue.new
    threads = [Thread.new { hog(done) }, Thread.new { done.pop }.tap { _1.name = "bystander" }]
    stack(secret: "s") { ok.tap { 3.times { sleep 0.001 } } }.get("/", "HTTP_X_PF2_PROFILE" => "s")
    done.close
    threads.each(&:join)

    profile, = saved
    waited = spans(profile, "request").first.then do |request|
      profile.samples.select { _1.thread.id == request.thread.id && _1.state == :gvl_wait }.sum(&:duration_ms)
    end
    assert_operator waited, :>, 150
    assert_in_epsilon waited, total_ms(profile, under: /#hog\z/), 0.15
    assert_equal 0, total_ms(profile, thread: "bystander")
  end

  def test_a_folder_that_cannot_be_written_fails_no_request
    File.write("#{dir}/profiles", "a file is in the way")
    client = stack(every: 2) { ok }
    _, err = capture_subprocess_io { assert_equal %w[ok] * 4, Array.new(4) { client.get("/").body } }
    assert_equal 1, err.scan("could not save a request's profile").size
    refute_predicate Pf2, :recording?
  end

  def test_bad_options_are_refused_when_the_stack_is_built
    { every: 0, slower_than_ms: "5", max_dir_mb: 0, secret: 1234, interval_ms: 0, colour: 1 }.each do |name, value|
      error = assert_raises(ArgumentError) { Pf2::Middleware.new(nil, name => value) }
      assert_includes error.message, name.to_s
    end
  end
end
