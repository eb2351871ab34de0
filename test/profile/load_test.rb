# frozen_string_literal: true

require "pathname"
require "test_helper"
require_relative "examples"

class LoadTest < Pf2::TestCase
  def refusal(path) = assert_raises(Pf2::Error) { Pf2::Profile.load(path) }.message

  # Never write this fixture again: it stands for every file that the first release saved.
  def test_a_version_1_file_opens_whole
    old = Pf2::Profile.load("#{__dir__}/fixtures/version-1.json")
    %i[threads samples markers allocations events counters stats].each do |part|
      assert_equal Examples.shop.public_send(part), old.public_send(part)
    end
  end

  def test_paths_pathnames_open_files_and_pipes_load
    Examples.shop.write("#{dir}/p.json.gz")
    assert_equal Examples.shop, Pf2::Profile.load(Pathname("#{dir}/p.json.gz"))
    File.open("#{dir}/p.json.gz") { assert_equal Examples.shop, Pf2::Profile.load(_1) }
    IO.popen(["cat", "#{dir}/p.json.gz"]) { assert_equal Examples.shop, Pf2::Profile.load("/dev/fd/#{_1.fileno}") }
  end

  def test_the_marshal_flow_of_pf2_0_14
    profile = Examples.shop.tap(&:samples)
    File.binwrite("#{dir}/dumped.pf2prof", Marshal.dump(profile))
    profile.write("#{dir}/written", format: :pf2prof)
    assert_equal File.binread("#{dir}/dumped.pf2prof"), File.binread("#{dir}/written")
    assert_equal profile, Pf2::Profile.load("#{dir}/dumped.pf2prof")
    assert_equal profile, Marshal.load(Marshal.dump(profile))
  end

  class Tripwire
    def self._load(_bytes) = raise("unmarshalled")
    def _dump(_depth) = "bytes"
  end

  def test_a_dump_of_anything_else_is_refused_without_being_unmarshalled
    [Tripwire.new, [Examples.shop], { samples: [] }].each do |object|
      File.binwrite("#{dir}/x.pf2prof", Marshal.dump(object))
      assert_match(/x.pf2prof is not a pf2 profile: it is a Marshal dump of something else/,
                   refusal("#{dir}/x.pf2prof"))
    end
  end

  def test_a_refusal_names_the_file_and_the_cause
    Examples.shop.write("#{dir}/cut.json")
    File.truncate("#{dir}/cut.json", 900)
    assert_equal "#{dir}/cut.json is truncated: it ends in the middle of the profile", refusal("#{dir}/cut.json")
    assert_match(/missing.json cannot be read: No such file/, refusal("#{dir}/missing.json"))
    assert_match(/cannot be read: Is a directory/, refusal(dir))
    assert_match(/is not a pf2 profile/, refusal("/dev/zero"))
    assert_equal "the input is empty", refusal(StringIO.new)
  end
end
