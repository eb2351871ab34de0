# frozen_string_literal: true

require "json"
require "test_helper"
require_relative "../support/watching"

class WatchProgramTest < Pf2::TestCase
  include Watching

  CART = <<~RUBY
    class Cart
      def fee(total)
        return 0 if total > 100

        total.even? ? 5 : 7
      end

      def unused = 1
    end
  RUBY

  def setup = File.write("#{dir}/cart.rb", CART)

  def run_script(source, *flags, env: {})
    File.write("#{dir}/app.rb", source)
    run_command(RbConfig.ruby, *flags, "-rpf2", "app.rb", env:).tap { assert_predicate _1.status, :success?, _1.err }
  end

  def run_auto(source, names, **env)
    run_script(source, "-rpf2/auto", env: { "PF2_WATCH" => names, "PF2_QUIET" => "1", **env })
  end

  def load_figures(json) = @figures = JSON.parse(json, symbolize_names: true)

  def test_the_report_comes_after_every_at_exit_block
    report = run_script(<<~RUBY).err
      require "./cart"
      at_exit { 1200.times { Cart.new.fee(_1 * 2) } }
      Pf2.watch(Cart)
    RUBY

    assert_match(/\Apf2 watched Cart for .* 1,200 calls to 1 of 2 methods$/, report)
    assert_includes report, "Never called\n  Cart#unused  cart.rb:8\n"
    assert_includes report, <<~TEXT.gsub(/^(?=.)/, "  ")
      total     Integer ×1,200
      returned  Integer ×1,200

      1,200  2 │ def fee(total)
      1,200  3 │   return 0 if total > 100
               │     ↳ total > 100   true ×1,149 · false ×51
             4 │
         51  5 │   total.even? ? 5 : 7
               │     ↳ total.even?   true ×51 · false never
             6 │ end
    TEXT
  end

  def test_a_stopped_watch_is_silent_and_counts_no_more
    result = run_script(<<~RUBY)
      require "./cart"
      watch = Pf2.watch(Cart)
      Cart.new.fee(1)
      trap(:USR1) { watch.stop.report }
      Process.kill(:USR1, Process.pid)
      Thread.pass while watch.running?
      Cart.new.fee(1)
      print watch.report(format: :json)
    RUBY
    load_figures(result.out)

    assert_equal ["", 1], [result.err, calls["#fee"]]
  end

  def test_names_are_watched_as_they_appear_and_no_gem_is_activated
    File.write("#{dir}/lazy.rb", "module Shop; class Lazy; def run = 1; end; end")
    result = run_auto(<<~RUBY, " Cart, ::Shop::Lazy,Shop::Point,Shop::Never,", "PF2_WATCH_OUT" => "watch.json")
      module Shop
        autoload :Lazy, "./lazy"
        autoload :Never, "./absent"
        Point = Struct.new(:x) { def double = x * 2 }
      end
      require "./cart"
      [Cart.new.fee(1), Shop::Lazy.new.run, Shop::Point.new(1).double]
      Pf2.watch(Cart).stop.report(format: :json)
      print Gem.loaded_specs.keys - %w[did_you_mean error_highlight syntax_suggest]
    RUBY
    load_figures(File.read("#{dir}/watch.json"))

    assert_equal ["[]", [1, 1, 1]], [result.out, calls.values_at("#fee", "#run", "#double")]
    assert_equal ["Shop::Never was not watched: no class or module of that name was defined."], @figures[:warnings]
  end

  def test_a_name_that_never_appears_is_reported
    assert_match(/\Apf2: Kart was not watched/, run_auto('require "./cart"', "Kart").err)
  end

  def test_a_forked_child_reports_its_own_calls
    child = run_script(<<~RUBY).out
      require "./cart"
      Pf2.watch(Cart, out: "watch.json")
      Cart.new.fee(1)
      Process.wait(fork {})
      print Process.wait(fork { 2.times { Cart.new.fee(1) } })
    RUBY

    counts = Dir.glob("watch*", base: dir).to_h { [_1, load_figures(File.read("#{dir}/#{_1}")) && calls["#fee"]] }
    assert_equal({ "watch.json" => 1, "watch.#{child}.json" => 2 }, counts)
  end

  def test_coverage_gives_the_same_result_with_a_watch
    watched, plain = ["watch = Pf2.watch(Cart, out: 'watch.json')", ""].map do |watch|
      run_script(<<~RUBY).out
        require "coverage"
        Coverage.start(:all)
        require "./cart"
        #{watch}
        200.times { Cart.new.fee(_1) }
        p Coverage.result.select { _1.end_with?("cart.rb") && _2[:branches].any? }.values.fetch(0)
      RUBY
    end
    load_figures(File.read("#{dir}/watch.json"))

    assert_equal plain, watched
    assert_equal [["total > 100", truth(99, 101)], ["total.even?", truth(51, 50)]], branches("#fee")
  end

  def test_counts_are_exact_under_yjit_and_other_code_is_compiled_again
    compiled, json = run_script(<<~RUBY, "--yjit").out.split(" ", 2)
      require "./cart"
      def work(cart) = 1000.times { cart.fee(_1) + cart.unused }
      work(Cart.new)
      watch = Pf2.watch(Cart)
      before = RubyVM::YJIT.runtime_stats[:compiled_iseq_count]
      work(Cart.new)
      print RubyVM::YJIT.runtime_stats[:compiled_iseq_count] - before, " ", watch.stop.report(format: :json)
    RUBY
    load_figures(json)

    assert_operator Integer(compiled), :>, 0
    assert_equal({ "#fee" => 1000, "#unused" => 1000 }, calls)
    assert_equal [["total > 100", truth(899, 101)], ["total.even?", truth(51, 50)]], branches("#fee")
  end

  def test_odd_source_and_names_stay_text
    source = "# encoding: iso-8859-1\r\nclass Odd\r\n  def caf\xE9(\xE9) = \xE9 ? 1 : 2 # \e[2J\r\nend\r\n"
    File.binwrite("#{dir}/odd.rb", source)
    report = run_script('require "./odd"; Pf2.watch(Odd); Odd.new.send(Odd.instance_methods(false)[0], 1)').err

    assert_includes report, "Odd#café"
    assert_includes report, "↳ é   true ×1"
    refute_match(/[\e\r]/, report)
  end

  def test_bad_arguments_are_refused_at_once
    assert_match(/at least one/, assert_raises(ArgumentError) { Pf2.watch }.message)
    assert_match(/cannot watch 42/, assert_raises(ArgumentError) { Pf2.watch(42) }.message)
    assert_match(/cannot watch "Cart#fee"/, assert_raises(ArgumentError) { Pf2::Watch.from_env("Cart#fee") }.message)
    assert_match(/:text or :json/, assert_raises(ArgumentError) { Pf2.watch(Set, format: :xml) }.message)
    assert_match(/absent/, assert_raises(Pf2::Error) { Pf2.watch(Set, out: "#{dir}/absent/watch.txt") }.message)
  end
end
