# frozen_string_literal: true

require_relative "../../rakelib/support/setup"

# Installs pf2 in the test's folder and uses it from there, with nothing of the checkout in the environment.
module Installing
  SOURCE_GEM = "#{Programs::ROOT}/pkg/pf2-#{Pf2::VERSION}.gem".freeze
  PRECOMPILED_GEM = "#{Programs::ROOT}/pkg/pf2-#{Pf2::VERSION}-x86_64-linux.gem".freeze
  JOB = "#{Programs::ROOT}/test/packaging/fixtures/job.rb".freeze
  MEASURE = <<~RUBY
    profile = Pf2::Profile.load(ARGV[0])
    stacks = profile.samples.map { |sample| sample.frames.map(&:name) }
    puts $LOADED_FEATURES.grep(/pf2\\.so/), profile.samples.sum(&:duration_ms)
    puts stacks.count { |names| names.drop_while { _1 != "Object#parse_and_store" }.include?("rb_hash_aref") }
    puts profile.stats[:notes]
  RUBY

  # A space and a dollar sign are what break Makefiles.
  def home = "#{dir}/my $gems"

  def outside(*command, env: {})
    inherited = ENV.keys.grep(/\A(RUBY|GEM_|BUNDLE|PF2_|CARGO_TARGET_DIR)/).to_h { [_1, nil] }
    run_command(*command, env: { **inherited, "RUBYLIB" => nil, "GEM_PATH" => home, **env }, limit: 1200)
  end

  def outside!(...) = outside(...).tap { assert_predicate _1.status, :success?, _1.out + _1.err }

  def gem_install(ruby, gem)
    [ruby, "-rrubygems/gem_runner", "-e", "Gem::GemRunner.new.run(ARGV)", "--",
     "install", "--local", "--no-document", "--install-dir", home, gem]
  end

  # The job computes for one second. `ruby` and `pf2` are the commands that run the installed copy.
  def assert_profiles_the_job(ruby:, pf2: [*ruby, "#{home}/bin/pf2"])
    outside!(*ruby, "--yjit", "-rpf2/auto", JOB, env: { "PF2_OUT" => "job.json", "PF2_TIME_MODE" => "cpu" })
    assert_includes outside!(*pf2, "top", "job.json").out, "Object#parse_and_store"

    library, total_ms, woven, *notes = outside!(*ruby, "-rpf2", "-e", MEASURE, "job.json").out.lines(chomp: true)
    assert_operator library, :start_with?, File.realpath(dir)
    assert_in_delta 1000, Float(total_ms), 100
    assert_empty notes.grep(/safe points/)
    assert_operator Integer(woven), :>, 5, "rb_hash_aref should show under parse_and_store"
  end
end
