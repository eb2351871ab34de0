# frozen_string_literal: true

require "test_helper"
require "support/importers"
require "support/soundness"
require_relative "examples"

# The other tests here use made-up profiles. These use what the sampler records.
class RecordedTest < Pf2::TestCase
  include Importers
  include Soundness

  def work
    Pf2.label(job: "test") do
      Pf2.span("step", number: 1) { burn(30) }
      sleep 0.03
      GC.start
    end
  end

  def assert_same_totals(expected, actual)
    refute_empty expected
    expected.each { |name, ms| assert_in_delta ms, actual.fetch(name), 1e-3, name }
  end

  def test_the_importer_and_pprof_give_the_times_of_a_real_run
    profile = assert_sound(Pf2.profile(threads: [Thread.current], allocations: 100, out: "#{dir}/p.json") { work })
    expected = Examples.totals(profile.samples)
    profile.write("#{dir}/p.pb.gz")
    assert_same_totals expected, pprof_ms("#{dir}/p.pb.gz")
    in_firefox_profiler("#{dir}/p.json") do |ask|
      functions = ask.call("thread", "functions", "--thread", "t-0", "--limit", "0")["functions"]
      ours = functions.to_h { _1.values_at("name", "totalSamples") }
      assert_same_totals expected.slice("RecordedTest#work", "Kernel#sleep", "Measuring#burn"), ours
    end
  end

  def test_an_empty_block_and_one_that_only_collects_garbage_load_in_the_importer
    merged = Pf2::Profile.merge(Pf2.profile {}, Pf2.profile(time_mode: :cpu) { GC.start })
    assert_sound(merged).write("#{dir}/p.json")
    in_firefox_profiler("#{dir}/p.json") { assert_equal merged.threads.size, _1.call("profile", "info")["threadCount"] }
  end

  def test_the_pieces_of_one_run_merge_into_one_track
    session = Pf2::Session.new(threads: [Thread.current]).start
    pieces = Array.new(3) { work.then { session.snapshot(reset: true) } } << session.stop
    merged = assert_sound(Pf2::Profile.merge(pieces))
    assert_equal 1, merged.threads.size
    assert_in_delta pieces.sum { total_ms(_1) }, total_ms(merged), 1e-3
  end

  def test_names_in_other_encodings_stay_readable_in_every_format
    run_ruby(<<~'RUBY', env: { "LC_ALL" => "C" })
      eval("def 挨拶 = burn(40)".encode("Shift_JIS"), binding, "挨拶.rb".encode("Shift_JIS"))
      eval("def caf\xE9 = burn(40)".b)
      Thread.current.name = "main\xFF".b
      profile = Pf2.profile { ["挨拶".encode("Shift_JIS"), "caf\xE9".b].each { send(_1) } }
      %w[json folded speedscope.json pb.gz].each { profile.write("p.#{_1}") }
    RUBY
    texts = %w[json folded speedscope.json].map { File.read("#{dir}/p.#{_1}", encoding: "UTF-8") }
    (texts << pprof("#{dir}/p.pb.gz", "-raw")).each { assert_match(/#挨拶.*#caf\uFFFD|#caf\uFFFD.*#挨拶/m, _1) }
  end
end
