# frozen_string_literal: true

require "test_helper"
require_relative "../support/synthetic"

class ReportsTest < Pf2::TestCase
  def save(name = "p.json", **meta, &) = Synthetic.profile(**meta, &).write("#{dir}/#{name}")
  def pf2(*arguments) = run_pf2(*arguments).tap { assert_predicate _1.status, :success?, _1.err }.out
  def top(profile, **options) = JSON.parse(profile.top(json: true, **options))
  def pick(rows, *keys) = rows.map { _1.values_at(*keys) }

  def report
    Synthetic.profile do |p|
      p.sample("<main> app.rb:1;Report#rows report.rb:12;String#* [c_method]", 310, state: :gc)
      p.sample("<main> app.rb:1;Report#dump report.rb:2;JSON.generate json.rb:5 [gem json]", 690, engine: :jit)
      p.event("<main> app.rb:1;Report#dump report.rb:2", :page_faults, 77)
      p.allocation("<main> app.rb:1;Report#rows report.rb:12", "String", 500)
      p.thread("pool").sample("Pool#work pool.rb:3;Thread::Queue#pop [c_method]", 1000, state: :blocked)
    end
  end

  def server(queries: 61, requests: 4)
    Synthetic.profile do |p|
      requests.times do
        p.span("request", queries + 100, endpoint: "posts#index")
        queries.times do
          p.span("sql", 1, sql: "SELECT 1", source: "_post.html.erb:1")
          p.sample("Post#author post.rb:4", 1, state: :blocked, labels: { endpoint: "posts#index" })
        end
        p.sample("Posts#index posts.rb:2", 100, state: :gvl_wait, labels: { endpoint: "posts#index" })
      end
      p.thread("hog").sample("Hog.burn hog.rb:3", requests * (queries + 100))
    end
  end

  def test_top_names_what_allocates_and_charges_libraries_to_the_app
    found = top(report)
    assert_includes report.top, "31% (310 ms) is GC, mostly allocated under Report#rows, report.rb:12"
    assert_equal [1000, 1000], found.values_at("total_ms", "idle_ms")
    assert_equal ["Report#dump", 2, 690, "JSON.generate"],
                 pick(found["app_lines"], "name", "line", "charged_ms", "mostly_in").first
    assert_equal ["JSON.generate", 100], pick(found["frames"], "name", "jit_percent").first
    assert_includes pick(found["frames"], "name", "page_faults"), ["Report#dump", 77]
  end

  def test_other_views_and_filters
    assert_equal [["json", 690], ["(app)", 310]], pick(top(report, by: "gem")["groups"], "name", "self_ms")
    assert_equal [["String", 500]], pick(top(report, allocations: true)["classes"], "name", "objects")
    assert_equal [["Report#dump", 690]], pick(top(report, callers: "generate")["callers"], "name", "total_ms")
    filters = [{ states: [:gc] }, { ignore: ["Report#rows"] }, { threads: ["pool"] }, { idle: true }]
    assert_equal([310, 690, 1000, 2000], filters.map { top(report, filter: _1)["total_ms"] })
    assert_raises(ArgumentError) { report.top(colour: true) }
  end

  def test_callees_include_what_a_methods_blocks_called
    profile = Synthetic.profile do |p|
      each = "Feed#parse feed.rb:2;Array#each [c_method]"
      p.sample("#{each};block in Feed#parse feed.rb:3;Date.parse [c_method]", 70)
      p.sample("#{each};block in Feed#parse feed.rb:4", 20).sample(each, 10)
    end
    assert_equal [["Date.parse", 70], ["Array#each", 10]],
                 pick(top(profile, callees: "Feed#parse")["callees"], "name", "total_ms")
    assert_includes profile.top(callees: "Feed#parse"), "100.0 ms in total, 20.0 ms of it self"
  end

  def test_a_label_narrows_the_report_and_a_wrong_value_lists_the_right_ones
    server.write("#{dir}/p.json")
    assert_equal 644, JSON.parse(pf2("top", "--json", "--label", "Endpoint = posts#index", "p.json"))["total_ms"]
    assert_includes run_pf2("top", "--label", "endpoint=posts#show", "p.json").err, 'its values are "posts#index"'
  end

  def test_retained_objects_are_called_so_and_a_leak_comes_first
    profile = Synthetic.profile(retained: true) do |p|
      p.sample("main app.rb:1", 1).allocation("Boot.run boot.rb:1", "Hash", 100)
      p.allocation("Cache#store cache.rb:7;String#* [c_method]", "String", 900)
    end
    assert_includes profile.top(allocations: true), "About 1,000 objects retained"
    assert_equal ["Cache#store", 7, 900, "String"],
                 pick(top(profile, allocations: true)["app_lines"], "name", "line", "objects", "class").first
  end

  def test_a_gems_command_is_broken_down_by_gem
    stack = "<main> bin/rbs:31;Kernel#load [c_method];RBS::CLI#run cli.rb:1 [gem rbs]"
    assert_includes Synthetic.profile { _1.sample(stack, 9) }.top, "By gem"
    refute_includes report.top, "By gem"
  end

  def test_only_a_small_profile_is_called_rough
    assert_includes report.top, "the figures are rough"
    refute_includes server.top, "the figures are rough"
  end

  def test_a_holder_is_blamed_for_each_of_a_thousand_waiters
    save do |p|
      p.sample("Hog.burn hog.rb:3", 30).sample("Mouse.nibble mouse.rb:1", 10)
      1000.times { p.thread("waiter #{_1}").sample("Pool#work pool.rb:3", 40, state: :gvl_wait) }
    end
    assert_equal [["Hog.burn", 30_000], ["Mouse.nibble", 10_000]],
                 pick(JSON.parse(pf2("gvl", "--json", "p.json"))["holders"], "name", "caused_ms")
  end

  def test_recursion_counts_once
    frames = top(Synthetic.profile { _1.sample("a a.rb:1;b a.rb:2;a a.rb:1", 10) })["frames"]
    assert_equal [["a", 10, 10], ["b", 0, 10]], pick(frames, "name", "self_ms", "total_ms")
  end

  def test_a_server_shows_its_repeated_query_its_hog_and_its_requests
    assert_includes server.top, "61 times per request, from _post.html.erb:1"
    assert_includes server.top, "100% of it behind Hog.burn"
    assert_includes pick(top(server, by: "endpoint")["groups"], "name", "count", "blocked_ms"), ["posts#index", 4, 61]
    assert_equal ["request", 4, 400, 161],
                 pick(top(server, spans: true)["spans"], "name", "count", "self_ms", "p99_ms").first
    server.write("#{dir}/p.json")
    assert_includes pf2("gvl", "p.json"), "Posts#index waited 400 ms; 100% of that behind Hog.burn"
  end

  def test_diff_is_per_request_and_leaves_out_what_did_not_change
    server.write("#{dir}/a.json")
    server(queries: 1, requests: 9).write("#{dir}/b.json")
    found = JSON.parse(pf2("diff", "--json", "-o", "d.html", "a.json", "b.json"))
    assert_equal([["Post#author", -60]], found["frames"].map { [_1["name"], _1["change_ms"].round] })
    assert_includes File.binread("#{dir}/d.html"), "<html"
  end

  def test_diff_divides_by_units_and_keeps_the_digits_of_small_times
    save("a.json") { _1.sample("Row#parse row.rb:1", 4200) }
    save("b.json") { _1.sample("Row#parse row.rb:1", 1500) }
    assert_includes pf2("diff", "--units", "100000,500000", "a.json", "b.json"),
                    "From 0.042 ms to 0.0030 ms per unit: -0.039 ms"
  end

  def test_the_page_of_a_diff_follows_its_unit_and_its_filters
    server.write("#{dir}/a.json")
    server(requests: 8).write("#{dir}/b.json")
    { [] => "within noise: from 161 ms to 161 ms", %w[--per run] => "from 1.3 s to 2.6 s",
      %w[--per run --state blocked] => "from 244 ms to 488 ms" }.each do |flags, verdict|
      pf2("diff", "-o", "d.html", *flags, "a.json", "b.json")
      assert_includes File.binread("#{dir}/d.html")[/The whole is [^"]*/], verdict
    end
  end

  def test_annotate_finds_moved_source_and_does_without_missing_source
    save { _1.sample("main /gone/app.rb:9;work /old/lib/work.rb:2", 25) }
    FileUtils.mkdir_p("#{dir}/new/lib")
    File.write("#{dir}/new/lib/work.rb", "\uFEFFdef work\r\n  compute\r\nend\r\n")
    assert_match(/25\.0 +2 +compute$.*no source found/m, pf2("annotate", "-d", "new", "p.json"))
  end

  def test_report_reads_a_marshal_dump
    File.binwrite("#{dir}/x.pf2prof", Marshal.dump(report))
    assert_equal 2, JSON.parse(pf2("report", "x.pf2prof"))["threads"].size
  end

  def test_report_says_when_an_extension_names_no_format
    report.write("#{dir}/p.json")
    assert_includes run_pf2("report", "-o", "flame.svg", "p.json").err, "Firefox JSON"
    assert_empty run_pf2("report", "-o", "COPY.JSON.GZ", "p.json").err
  end

  def test_report_merges_into_its_input_but_never_exports_over_it
    report.write("#{dir}/p.json")
    assert_includes run_pf2("report", "-f", "collapsed", "-o", "./p.json", "p.json").err, "is the profile itself"
    pf2("report", "-o", "p.json", "p.json")
    assert_equal 1000, top(Pf2::Profile.load("#{dir}/p.json"))["total_ms"]
  end

  def test_notes_leave_out_the_usual_tails_and_do_not_call_a_kept_span_dropped
    notes = top(Pf2.profile { Pf2.begin_span("open") }.tap { Pf2.end_span })["notes"]
    assert_includes notes, "Kept 1 only in part (unfinished span)."
    assert_empty top(Pf2.profile(interval_ms: 1000) { sleep 0.01 })["notes"].grep(/unsampled/)
  end

  def test_names_stay_text
    save { _1.sample(["</script><b>\e[2J\u009b| a.rb:1"], 5) }
    [%w[top], %w[top --json], ["check", "--summary", "s.md", "--budget", "</script><b>\e[2J=1"]].each do |command|
      refute_match(/[\e\u009b]/, pf2(*command, "p.json").tap { assert_includes _1, "</script><b>" })
    end
    refute_match(/<b>|\e/, File.read("#{dir}/s.md", encoding: "UTF-8"))
  end

  def test_width_and_colour
    assert_operator server.top(width: 80).lines.map { _1.chomp.size }.max, :<=, 80
    assert_includes server.top(color: true), "\e[1m"
  end

  def test_a_narrow_terminal_drops_the_lesser_states_and_keeps_the_endpoints_name
    endpoint = "PostsController#index"
    profile = Synthetic.profile do |p|
      p.span("request", 1500, endpoint:)
      Synthetic::STATES.each.with_index(1) { |state, n| p.sample("a a.rb:1", n * 100, state:, labels: { endpoint: }) }
    end
    table = profile.top(by: "endpoint", width: 80)
    assert_match(/^  #{endpoint} .* 400\.0 +500\.0$/, table)
    assert_operator table.lines.map { _1.chomp.size }.max, :<=, 80
  end

  def test_errors_take_one_line
    report.write("#{dir}/p.json")
    [%w[tpo], %w[top], %w[top none.json], %w[top --state busy p.json], %w[top --by nope p.json]].each do |arguments|
      result = run_pf2(*arguments)
      assert_equal [2, 1], [result.status.exitstatus, result.err.lines.size], result.err
    end
  end
end
