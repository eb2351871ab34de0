# frozen_string_literal: true

require "test_helper"
require "support/servers"

class RailsTest < Pf2::TestCase
  include Servers

  def timed_get(url)
    started = wall_ms
    assert_equal "200", get(url).code
    wall_ms - started
  end

  def top(*flags) = run_pf2("top", *flags, "out.json").tap { assert_predicate _1.status, :success?, _1.err }.out

  def test_pf2_top_names_the_n_plus_one_line_and_the_gvl_hog_of_an_unchanged_app
    server = start_blog(*PF2, "run", "-o", "#{dir}/out.json", "--", "puma")
    url = server.await(PUMA_URL)
    hog = Thread.new { Array.new(5) { timed_get("#{url}/report") } }
    timed_get("#{url}/posts") while hog.alive?
    server.stop

    first_screen = top.lines.first(24).join
    assert_match(%r{60 times per request.*app/views/posts/_post\.html\.erb:1}m, first_screen)
    assert_match(/GVL.*Report\.checksum/m, first_screen)
    assert_includes top("--by", "endpoint"), "PostsController#index"

    profile = Pf2::Profile.load("#{dir}/out.json")
    reporting = profile.samples.select { _1.labels[:endpoint] == "ReportsController#show" }
    assert_in_epsilon hog.value.sum, reporting.sum(&:duration_ms), 0.1
  end

  def test_a_puma_cluster_gives_one_span_for_each_request_query_view_and_cache_access
    server = start_blog(*PF2, "run", "-o", "#{dir}/out.json", "--", "puma", "--workers", "2")
    url = server.await(PUMA_URL)
    server.await(/booted.*booted/m)
    %w[posts posts/7 posts/999].each { get("#{url}/#{_1}") }
    server.stop
    refute_match(/WARNING|could not/, server.output)

    profile = Pf2::Profile.load("#{dir}/out.json")
    assert_equal [["PostsController#index", 200], ["PostsController#show", 200], ["PostsController#show", 404]],
                 spans(profile, "request").map { _1.data.values_at(:endpoint, :status) }.sort
    assert_equal %w[app/views/posts/_post.html.erb app/views/posts/index.html.erb],
                 spans(profile, "view").map { _1.data[:view] }.grep(/erb/).sort
    assert_equal({ "read" => 2, "write" => 1 }, spans(profile, "cache").map { _1.data[:operation] }.tally)
    queries = spans(profile, "sql").map { _1.data[:sql] }.tally
    assert_equal 60, queries['SELECT "authors".* FROM "authors" WHERE "authors"."id" = ? LIMIT ?']
  end

  def test_the_gem_in_a_gemfile_hooks_rails_and_keeps_literals_out
    File.write("#{dir}/app.rb", <<~RUBY)
      require "#{BLOG}/config/application"
      require "pf2" # As Bundler.require does.
      require "#{BLOG}/config/environment"
      Pf2.profile(out: "#{dir}/out.json") do
        Rack::MockRequest.new(Rails.application).get("/posts/1?token=hunter2")
        Post.where("title = 'hunter2'").annotate("user:hunter2").load
        DigestJob.perform_now
      end
    RUBY
    server = start_blog(RbConfig.ruby, "#{dir}/app.rb", env: { "RAILS_ENV" => "production" })
    eventually { !server.running? }

    profile = Pf2::Profile.load("#{dir}/out.json")
    assert_equal ["PostsController#show"], spans(profile, "request").map { _1.data[:endpoint] }
    assert_equal [{ job: "DigestJob" }], spans(profile, "job").map(&:data)
    assert_equal ["app/jobs/digest_job.rb:4"], spans(profile, "sql").filter_map { _1.data[:source] }.uniq
    assert_includes spans(profile, "sql").map { _1.data[:sql] }, 'SELECT "posts".* FROM "posts" WHERE (title = ?)'
    refute_includes File.read("#{dir}/out.json"), "hunter2"
  end

  def test_sidekiq_jobs_are_labelled_once_with_or_without_active_job
    redis = start_server("redis-server", "--port", "0", "--unixsocket", "redis.sock", "--save", "")
    redis.await(/ready to accept/i)
    File.write("#{dir}/jobs.rb", <<~RUBY)
      require "logger"
      require "active_job"
      ActiveJob::Base.queue_adapter = :sidekiq
      $stdout.sync = true
      class PlainJob
        include Sidekiq::Job
        def perform = sleep(0.1)
      end
      class WrappedJob < ActiveJob::Base
        def perform = sleep(0.1)
      end
      PlainJob.perform_async
      2.times { WrappedJob.perform_later }
    RUBY
    sidekiq = start_server(*PF2, "run", "-o", "out.json", "--", "sidekiq", "-r", "./jobs.rb", "-c", "3", "-t", "1",
                           env: { "REDIS_URL" => "unix://#{dir}/redis.sock" })
    sidekiq.await(/(INFO: done.*){3}/m)
    sidekiq.stop

    profile = Pf2::Profile.load("#{dir}/out.json")
    jobs = spans(profile, "job").group_by { _1.data[:job] }
    assert_equal({ "PlainJob" => 1, "WrappedJob" => 2 }, jobs.transform_values(&:size))
    jobs.each do |name, runs|
      labelled = profile.samples.select { _1.labels[:job] == name }
      assert_in_epsilon runs.sum(&:duration_ms), labelled.sum(&:duration_ms), 0.15
    end
  end
end
