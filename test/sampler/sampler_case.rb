# frozen_string_literal: true

require "json"
require "test_helper"
require "support/c_fixture"
require "support/soundness"

# Helpers for comparing a profile with the clocks.
class SamplerCase < Pf2::TestCase
  include Soundness

  CALLS = CFixture.build("#{__dir__}/fixtures/calls.c")
  require CALLS

  JITS = { interpreter: [], yjit: ["--yjit"] }.freeze

  def record(...) = assert_sound(Pf2.profile(...))

  def elapsed(clock = :wall_ms)
    began = send(clock)
    yield
    send(clock) - began
  end

  # Runs source in a new Ruby with the C fixture loaded, and returns the value of its last line.
  def evaluate(source, flags: [], **)
    printed = run_ruby("puts JSON.generate([begin; #{source}\nend])", flags: [*flags, "-rjson", "-r#{CALLS}"], **)
    JSON.parse(printed, symbolize_names: true).first
  end

  # The profile that the last line of source gives in a new Ruby, and whatever that put in `facts`.
  def record_apart(source, **)
    facts = evaluate("facts = {}; begin; #{source}\nend.write('profile.json'); facts", **)
    [assert_sound(Pf2::Profile.load("#{dir}/profile.json")), facts]
  end

  def named_thread(name) = Thread.new { (Thread.current.name = name) && yield }
  def names(sample) = sample.frames.reject(&:native?).map(&:name)
  def stacks(profile) = profile.samples.map { names(_1) }.uniq
end
