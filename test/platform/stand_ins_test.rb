# frozen_string_literal: true

require "test_helper"

class StandInsTest < Pf2::TestCase
  START = "begin; Pf2.start; rescue Pf2::Error => e; print e.message; end"

  def test_annotated_code_runs_as_if_it_were_not
    out = run_on("arm64-darwin24", <<~RUBY)
      p Pf2.span("render", view: "posts") { |data| data[:rows] = 1 }
      p Pf2.label(job: "mail") { 2 }
      p Pf2.late_label(endpoint: "(unrouted)") { |labels| labels[:endpoint] = 3 }
      p [Pf2.mark("miss", key: 1), Pf2.count("depth", 1), Pf2.begin_span("a"), Pf2.end_span, Pf2.running?]
      p $LOADED_FEATURES.grep(/pf2\\.so/)
    RUBY

    assert_equal "1\n2\n3\n[nil, nil, nil, nil, false]\n[]\n", out
  end

  def test_every_way_of_profiling_says_why_it_cannot
    %w[arm64-darwin24 x64-mingw-ucrt x86_64-linux-musl powerpc64le-linux].each do |platform|
      out = run_on(platform, <<~RUBY)
        [-> { Pf2.start }, -> { Pf2.profile(out: "a.json") {} }, -> { Pf2::Session.new.start },
         -> { Pf2.watch(String) }, -> { Pf2::Profile.load("a.json") }].each do |attempt|
          attempt.call
        rescue Pf2::Error => e
          puts e.message
        end
      RUBY

      message = "pf2 cannot profile here: it needs Linux with glibc on x86_64 or aarch64, and this is #{platform}\n"
      assert_equal message * 5, out
    end
  end

  def test_another_engine_is_named
    out = run_ruby(START, flags: pretend(RUBY_ENGINE: "jruby"))

    assert_equal "pf2 cannot profile here: it needs CRuby, and this is jruby", out
  end

  def test_a_ruby_that_nothing_was_compiled_for_is_named
    out = run_ruby(START, flags: pretend(RUBY_VERSION: "9.1.0"))

    assert_match(/its extension for Ruby 9.1.0 did not load .* Install the gem again/, out)
  end

  def test_the_middleware_passes_requests_through
    out = run_on("arm64-darwin24", <<~RUBY)
      response = [200, {}, ["hello"]]
      app = Pf2::Middleware.new(->(_env) { response }, every: 1)
      print app.call("REQUEST_METHOD" => "GET", "PATH_INFO" => "/").equal?(response)
    RUBY

    assert_equal "true", out
  end

  def test_auto_lets_the_program_run_and_says_why_there_is_no_profile
    result = run_command(RbConfig.ruby, *pretend(RUBY_PLATFORM: "arm64-darwin24"), "-rpf2/auto", "-e", "exit 3")

    assert_equal 3, result.status.exitstatus
    assert_match(/\Apf2.*needs Linux.*arm64-darwin24\n\z/, result.err)
  end

  def test_the_command_line_says_why_it_cannot_read_a_profile
    File.write("#{dir}/a.json", "{}")
    result = run_pf2("top", "a.json", env: { "RUBYOPT" => pretend(RUBY_PLATFORM: "arm64-darwin24").first })

    refute_predicate result.status, :success?
    assert_match(/\Apf2.*needs Linux.*arm64-darwin24\n\z/, result.err)
  end

  private

  def run_on(platform, source) = run_ruby(source, flags: pretend(RUBY_PLATFORM: platform))

  def pretend(constants)
    lines = constants.map { |name, value| "Object.send(:remove_const, :#{name}); #{name} = #{value.dump}\n" }
    File.write("#{dir}/pretend.rb", lines.join)
    ["-r#{dir}/pretend.rb"]
  end
end
