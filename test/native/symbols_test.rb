# frozen_string_literal: true

require "test_helper"
require_relative "../support/woven_stacks"

class SymbolsTest < Pf2::TestCase
  include WovenStacks

  INLINED = "Spinner.spin > spinner_spin > spin > inlined_loop"

  def test_debug_data_gives_inlined_functions_files_and_lines
    [[], %w[-gz], %w[-gdwarf-4]].each do |flags|
      profile = spin_in(fixture("spinner", *flags))

      assert_mostly profile, INLINED
      assert_equal [[source, line_of("spin(NUM2DBL(ms));")]], places(profile, "spinner_spin")
      assert_includes places(profile, "inlined_loop"), [source, line_of("sink += i")]
    end
  end

  def test_debug_data_in_a_linked_file_is_found
    FileUtils.cp(fixture("spinner"), library)
    CFixture.run("objcopy", "--only-keep-debug", library, "#{library}.debug")
    CFixture.run("objcopy", "--strip-all", "--add-gnu-debuglink=#{library}.debug", library)

    assert_mostly spin_in(library), INLINED
  end

  def test_a_function_without_a_symbol_is_named_by_where_it_starts
    CFixture.run("strip", "-o", library, fixture("spinner"))

    assert_mostly spin_in(library), unnamed_stack
  end

  def test_a_file_that_has_been_replaced_lends_no_wrong_names
    FileUtils.cp(fixture("spinner"), library)
    FileUtils.cp(fixture("host"), "#{library}.new")

    assert_mostly spin_in(library, "File.rename(#{"#{library}.new".dump}, #{library.dump})"), unnamed_stack
  end

  def test_a_library_loaded_after_the_start_is_named
    assert_mostly profile_of("require #{fixture("spinner").dump}; Spinner.spin(300)", setup: ""), INLINED
  end

  def test_libraries_that_used_the_same_addresses_keep_their_own_names
    plugins = %w[first second].map { fixture("plugin", "-DWORK=#{_1}_work") }
    profile = profile_of(<<~RUBY, setup: "require #{fixture("host").dump}")
      def run(path, stop = cpu_ms + 300) = Host.with_plugin(path) { cpu_ms < stop }
      def first = run(#{plugins.first.dump})
      def second = run(#{plugins.last.dump})
      address = first
      # As long as it takes for the first one's samples to be collected.
      sleep 0.3
      abort "the addresses differ" unless second == address
    RUBY

    %w[first second].each do |name|
      assert_mostly profile, "Object##{name} > Object#run > Host.with_plugin > host_with_plugin > run > #{name}_work"
    end
  end

  def test_loading_and_unloading_without_pause_is_harmless
    plugins = %w[first second].map { fixture("plugin", "-DWORK=#{_1}_work") }
    profile = profile_of(<<~RUBY, setup: "require #{fixture("host").dump}", options: { interval_ms: 0.1 })
      stop = cpu_ms + 300
      #{plugins}.each { Host.with_plugin(_1) { false } } while cpu_ms < stop
    RUBY

    assert_operator total_ms(profile, under: "Host.with_plugin"), :>, 0.75 * total_ms(profile)
  end

  private

  def source = "#{FIXTURES}/spinner.c"
  def library = "#{dir}/spinner.so"
  def line_of(text) = File.readlines(source).index { _1.include?(text) } + 1
  def spin_in(path, before = "") = profile_of("#{before}; Spinner.spin(100)", setup: "require #{path.dump}")
  def places(profile, name) = native_frames(profile).select { _1.name == name }.map { [_1.file, _1.line] }.uniq

  def unnamed_stack
    symbols = run_command("nm", fixture("spinner")).out
    names = %w[spinner_spin spin].map { "spinner.so+0x#{symbols[/^0*(\h+) t #{_1}$/, 1]}" }
    ["Spinner.spin", *names].join(" > ")
  end
end
