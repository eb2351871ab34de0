# frozen_string_literal: true

require "test_helper"
require "support/importers"
require_relative "examples"

class ExportsTest < Pf2::TestCase
  include Importers

  def export(profile, name) = "#{dir}/#{name}".tap { profile.write(_1) }

  def test_pprof_gives_our_wall_and_cpu_time_for_every_function
    profile = Synthetic.random(seed: 2, samples: 2000)
    path = export(profile, "p.pb.gz")
    rounded = ->(samples) { Examples.totals(samples).transform_values { _1.round(6) } }
    assert_equal rounded[profile.samples], pprof_ms(path)
    on_cpu = profile.samples.select { %i[running gc].include?(_1.state) }
    assert_equal rounded[on_cpu], pprof_ms(path, "-sample_index=cpu")
  end

  def test_pprof_has_lines_labels_allocations_and_events
    path = export(Examples.shop, "p.pb.gz")
    assert_equal 10.5, pprof_ms(path, "-lines").fetch("Cart#total cart.rb:8")
    assert_equal 22.5, pprof_ms(path, "-tagfocus=endpoint=cart#show", "-tagignore=state=blocked").fetch("<main>")
    assert_equal({ "Job#run" => 7 }, pprof_ms(path, "-tagfocus=state=gvl_wait"))
    assert_equal 20, pprof_ms(path, "-tagfocus=thread=worker").fetch("Job#run")
    assert_equal 500, pprof_totals(path, "-sample_index=alloc_objects", "-tagfocus=class=Array").fetch("Cart#total")
    assert_equal 64, pprof_totals(path, "-sample_index=page_faults").fetch("Cart#total")
  end

  def test_pprof_of_cpu_time_has_no_wall_time_and_retained_objects_are_in_use
    profile = Synthetic.profile(time_mode: :cpu, retained: true) { _1.sample("a", 1).allocation("a", "String", 2) }
    assert_match %r{^cpu/nanoseconds\[dflt\] inuse_objects/count$}, pprof(export(profile, "p.pb.gz"), "-raw")
  end

  def test_pprof_takes_an_empty_profile_and_prints_no_control_characters
    assert_match(/^Samples:$/, pprof(export(Synthetic.profile {}, "empty.pb.gz"), "-raw"))
    path = export(Examples.hostile, "p.pb.gz")
    assert_equal ["<main>", "semi;colon", 'new\nline 5', '\u{1b}[31mred\u{9b}', "</script><b>", "日本語#挨拶"].sort,
                 pprof_ms(path).keys.sort
    tags = pprof(path, "-tags")
    refute_match(/[\e\u009B]/, tags)
    assert_match(/^ new_line_5: Total/, tags)
  end

  def test_collapsed_stacks_have_one_line_each_in_microseconds
    assert_equal <<~TEXT.lines.sort, File.readlines(export(Examples.shop, "p.folded")).sort
      <main>;Cart#total 8000
      <main>;Cart#total;(GC) 2500
      <main>;Cart#total;Hash#[];rb_hash_aref 12000
      <main>;Mysql2::Client#query;(blocked) 40000
      (unsampled) 500
      Job#run;Set#add 10000
      Job#run;(waiting for the GVL) 7000
      Job#run;(waiting for a CPU) 3000
    TEXT
  end

  def test_collapsed_stacks_add_up_and_keep_names_on_their_line
    profile = Synthetic.random(seed: 3, samples: 2000)
    assert_in_delta total_ms(profile) * 1000, File.foreach(export(profile, "p.folded")).sum { _1[/\d+$/].to_i }, 1
    assert_equal <<~'TEXT', File.read(export(Examples.hostile, "p.folded"), encoding: "UTF-8")
      <main>;semi:colon 2000
      <main>;new\nline 5 2000
      <main>;\u{1b}[31mred\u{9b} 2000
      <main>;</script><b> 2000
      <main>;日本語#挨拶 2000
    TEXT
  end

  def test_speedscope_gives_our_totals
    paths = [export(Examples.shop, "p.speedscope.json"), export(Examples.hostile, "hostile.speedscope.json"),
             export(Examples.shop, "p.folded")]
    own, hostile, collapsed = speedscope_totals(*paths)
    assert_equal({ "<main>" => "62.50ms", "Cart#total" => "22.50ms", "Hash#[]" => "12.00ms", "(GC)" => "2.50ms",
                   "rb_hash_aref" => "12.00ms", "Mysql2::Client#query" => "40.00ms", "(blocked)" => "40.00ms",
                   "(unsampled)" => "500.00µs" }, own)
    assert_equal Examples::HOSTILE_NAMES.to_h { [_1, "2.00ms"] }, hostile.except("<main>")
    assert_equal %w[62,500 20,000], collapsed.values_at("<main>", "Job#run")
  end

  def test_every_format_writes_a_stack_of_8000_frames
    deep = Synthetic.profile { _1.sample(["root", *["recurse"] * 8000, "leaf"], 4) }
    assert_equal({ "root" => 4, "recurse" => 4, "leaf" => 4 }, pprof_ms(export(deep, "p.pb.gz")))
    %w[folded speedscope.json].each { assert_match(/root.*recurse.*leaf/, File.read(export(deep, "p.#{_1}"))) }
    %w[html txt].each { refute_empty File.binread(export(deep, "p.#{_1}")) }
  end
end
