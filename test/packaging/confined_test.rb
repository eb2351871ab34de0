# frozen_string_literal: true

require "test_helper"
require "support/installing"

# An ordinary user, with perf events forbidden, in a working folder that cannot be written.
class ConfinedTest < Pf2::TestCase
  include Installing

  def setup
    outside!("cc", "-o", "confine", "#{__dir__}/fixtures/confine.c")
    # That user may not be able to enter the home folder, where the Rubies and the checkout are.
    outside!("cp", "-a", File.dirname(Setup.rubies.values.last, 2), "ruby")
    FileUtils.cp(JOB, dir)
    outside!(*gem_install("#{dir}/ruby/bin/ruby", PRECOMPILED_GEM))
    FileUtils.mkdir(%W[#{dir}/tmp #{dir}/read-only])
    FileUtils.chmod_R("a+rX", dir)
    File.chmod(0o1777, "#{dir}/tmp")
    File.chmod(0o555, "#{dir}/read-only")
  end

  def test_a_profile_is_whole_even_at_an_interval_that_would_use_perf_events
    confined("-rpf2/auto", "#{dir}/job.rb", "PF2_OUT" => "#{dir}/tmp/job.json", "PF2_INTERVAL_MS" => "0.5")
    profile = Pf2::Profile.load("#{dir}/tmp/job.json")

    assert_in_delta 1000, total_ms(profile, state: %i[running gc]), 100
    assert_operator total_ms(profile, under: "rb_hash_aref"), :>, 20
  end

  def test_with_no_destination_the_profile_goes_to_the_temporary_folder
    path = confined("-rpf2/auto", "#{dir}/job.rb").err[%r{#{Regexp.escape(dir)}/tmp/\S+\.json(\.gz)?}]

    assert_operator total_ms(Pf2::Profile.load(path), under: "Object#parse_and_store"), :>, 500
  end

  def test_doctor_says_that_perf_events_are_forbidden
    assert_match(/perf.*(forbid|denied|not permitted|seccomp)/im, confined("#{home}/bin/pf2", "doctor").out)
  end

  private

  def confined(*arguments, **env)
    outside!("#{dir}/confine", "env", "--chdir=read-only", "#{dir}/ruby/bin/ruby", *arguments,
             env: { "HOME" => "#{dir}/read-only", "TMPDIR" => "#{dir}/tmp", **env })
  end
end
