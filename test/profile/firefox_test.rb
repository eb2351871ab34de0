# frozen_string_literal: true

require "test_helper"
require "support/importers"
require_relative "examples"

class FirefoxTest < Pf2::TestCase
  include Importers

  def importing(profile, &)
    profile.write("#{dir}/p.json.gz")
    in_firefox_profiler("#{dir}/p.json.gz", &)
  end

  def totals(ask, thread, *options)
    answer = ask.call("thread", "functions", "--thread", thread, "--limit", "0", *options)
    answer["functions"].to_h { [_1["name"], _1["totalSamples"].round(6)] }
  end

  def test_the_importer_shows_our_times_with_states_and_cpu_usage
    profile = Examples.shop
    main, worker = profile.samples.group_by(&:thread).values.map { Examples.totals(_1) }
    importing(profile) do |ask|
      assert_equal main.merge("(GC)" => 2.5, "(blocked)" => 40), totals(ask, "t-0")
      assert_equal worker.merge("(waiting for the GVL)" => 7, "(waiting for a CPU)" => 3), totals(ask, "t-1")
      assert_equal([23, 10], ask.call("profile", "info")["processes"].map { _1["cpuMs"] })
      categories = ask.call("thread", "samples", "--thread", "t-0").dig("categoryBreakdown", "categories")
      assert_equal({ "Blocked" => 40, "Native" => 12, "App" => 8, "GC" => 2.5, "Other" => 0.5 },
                   categories.to_h { _1.values_at("name", "samples") })

      ask.call("filter", "push", "--thread", "t-0", "--during-marker", "--search", "cart#show")
      assert_equal main.except("(unsampled)"), totals(ask, "t-0").except("(GC)", "(blocked)")
      ask.call("zoom", "push", "0.030,0.050")
      assert_in_delta 20, totals(ask, "t-0").fetch("Mysql2::Client#query"), 1
    end
  end

  def test_the_importer_shows_markers_allocations_and_counters
    importing(Examples.shop) do |ask|
      markers = ask.call("thread", "markers", "--thread", "t-0", "--list")["flatMarkers"]
      assert_equal([["request cart#show 200 0.25 false nil", 0, 62.5, false], ["Labels cart#show", 0, 62.5, false],
                    ["Waiting", 22.5, 40, false], ["cache miss", 63, nil, false], ["page_faults", 63, nil, true]],
                   markers.map { _1.values_at("label", "start", "duration", "hasStack") })
      assert_equal({ "<main>" => 500, "Cart#total" => 500, "Array" => 500 },
                   totals(ask, "t-0", "--strategy", "js-allocations"))
      counter = ask.call("profile", "info").dig("processes", 0, "counters", 0)
      assert_equal ["queue depth", 7.5], [counter["label"], counter["graph"].last]
    end
  end

  def test_the_importer_agrees_on_every_function_of_a_large_shrunken_profile
    profile = Synthetic.random(seed: 1, samples: 8000).shrink_to(200_000)
    expected = Examples.totals(profile.samples.select { _1.thread.name == "worker 2" }).transform_values { _1.round(6) }
    importing(profile) { assert_equal expected, totals(_1, "t-2").slice(*expected.keys) }
  end

  def test_the_importer_takes_a_profile_without_threads
    importing(Synthetic.profile {}) { assert_empty totals(_1, "t-0") }
  end

  def test_the_importer_takes_odd_threads_deep_stacks_and_hostile_names
    odd = Synthetic.profile do |p|
      p.thread("nothing", pid: 1).thread("only GC", pid: 1).sample("(unsampled) [note]", 3, state: :gc)
      p.thread("deep", pid: 1).sample(["root", *["recurse"] * 8000, "leaf"], 4)
    end
    importing(Pf2::Profile.merge(odd, Examples.hostile)) do |ask|
      assert_empty totals(ask, "t-0")
      assert_equal({ "(unsampled)" => 3, "(GC)" => 3 }, totals(ask, "t-1"))
      assert_equal({ "root" => 4, "recurse" => 4, "leaf" => 4 }, totals(ask, "t-2"))
      assert_equal Examples.totals(Examples.hostile.samples), totals(ask, "t-3")
    end
  end

  # The importer lets these faults pass, and then draws nonsense.
  def test_every_column_is_as_long_as_its_table_and_every_index_exists
    file = JSON.parse(StringIO.new.tap { Examples.shop.write(_1) }.string)
    shared = file["shared"]
    tables = shared.except("stringArray").values + file["counters"].map { _1["samples"] } +
             file["threads"].flat_map { _1.values_at("samples", "markers", "jsAllocations").compact }
    tables.each { |table| assert_equal [table["length"]], table.values.grep(Array).map(&:size).uniq }

    { %w[stackTable frame] => "frameTable", %w[frameTable func] => "funcTable", %w[funcTable source] => "sources",
      %w[funcTable resource] => "resourceTable" }.each do |column, table|
      assert_equal shared[table]["length"] - 1, shared.dig(*column).compact.max
    end
    schemas = file["meta"]["markerSchema"].map { _1["name"] }
    assert_empty file["threads"].flat_map { _1["markers"]["data"] }.map { _1["type"] } - schemas
  end
end
