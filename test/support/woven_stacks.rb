# frozen_string_literal: true

require_relative "c_fixture"

# Profiles a program in a new Ruby, and asserts on its stacks. A stack is written "root > caller > leaf".
module WovenStacks
  FIXTURES = File.expand_path("../native/fixtures", __dir__)
  ENGINES = { interpreter: [], yjit: %w[--yjit --yjit-call-threshold=1] }.merge(
    RUBY_VERSION >= "4" ? { zjit: %w[--zjit --zjit-call-threshold=2] } : {}
  ).freeze

  def fixture(name, *) = CFixture.build("#{FIXTURES}/#{name}.c", *)

  def profile_of(work, setup: "require #{fixture("spinner").dump}", options: {}, **)
    options = { time_mode: :cpu, interval_ms: 1, out: "profile.json", **options }
    run_ruby("#{setup}\nPf2.profile(**#{options.inspect}) do\n#{work}\nend\n", **)
    Pf2::Profile.load("#{dir}/profile.json")
  end

  # Milliseconds by stack, among the samples under the named frame and from that frame on. GC is left out.
  def stacks_under(profile, name)
    profile.samples.each_with_object(Hash.new(0)) do |sample, stacks|
      names = sample.frames.map(&:name).drop_while { _1 != name }
      stacks[names.join(" > ")] += sample.duration_ms unless names.empty? || sample.state == :gc
    end
  end

  # At least so much of the time under the stack's first frame is spent under all of it.
  def assert_mostly(profile, stack, share: 0.75)
    stacks = stacks_under(profile, stack.split(" > ").first)
    matching = stacks.sum { |names, ms| "#{names} > ".start_with?("#{stack} > ") ? ms : 0 }
    assert_operator matching, :>, share * stacks.values.sum, "expected #{stack}, got:\n#{listing(stacks)}"
  end

  def native_frames(profile) = profile.samples.flat_map(&:frames).select(&:native?)

  private

  def listing(stacks) = stacks.max_by(8, &:last).map { |names, ms| "#{ms.round} ms: #{names}" }.join("\n")
end
