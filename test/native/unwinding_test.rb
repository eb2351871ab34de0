# frozen_string_literal: true

require "test_helper"
require_relative "../support/woven_stacks"

class UnwindingTest < Pf2::TestCase
  include WovenStacks

  YIELDING = "Spinner.around { Spinner.spin(100) }"
  YIELDING_STACK = "Spinner.around > spinner_around > call_block > block (2 levels) in <main> > Spinner.spin > " \
                   "spinner_spin > spin"

  def test_nearly_every_sample_of_rdoc_under_yjit_reaches_the_root
    profile = profile_of(<<~RUBY, setup: 'require "rdoc/rdoc"', flags: %w[--yjit])
      RDoc::RDoc.new.document(["-q", "--ri", "-o", "doc", *Dir["\#{RbConfig::CONFIG["rubylibdir"]}/{optparse,uri/*}.rb"]])
    RUBY

    assert_operator total_ms(profile, under: "(native frames left out)"), :<, 0.02 * total_ms(profile)
    assert_operator profile.samples.count { _1.frames.last.native? }, :>, 0.2 * profile.samples.count
  end

  def test_yjit_with_frame_pointers_is_crossed_too
    flags = %w[--yjit --yjit-call-threshold=1 --yjit-perf=fp]

    assert_mostly profile_of(YIELDING, flags:), YIELDING_STACK
  end

  def test_code_built_with_frame_pointers_alone_is_crossed
    library = fixture("spinner", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-O0")

    assert_mostly profile_of(YIELDING, setup: "require #{library.dump}"), YIELDING_STACK
  end

  def test_a_sandbox_that_forbids_reading_memory_loses_nothing
    setup = "require #{fixture("spinner").dump}; require #{fixture("host").dump}; Host.forbid_process_vm_readv"
    profile = profile_of("def work = #{YIELDING}; Fiber.new { work }.resume", setup:, flags: ENGINES[:yjit])

    assert_mostly profile, YIELDING_STACK.sub("block (2 levels) in <main>", "block in Object#work")
  end

  # A Ruby may bring a libgcc of its own, built for an older glibc than the system's.
  def test_the_backtrace_unwinder_gives_the_same_stack
    env = { "LD_PRELOAD" => run_command("cc", "-print-file-name=libgcc_s.so.1").out.chomp }

    assert_mostly profile_of(YIELDING, options: { unwinder: :backtrace }, env:), YIELDING_STACK
  end

  def test_the_backtrace_unwinder_is_refused_where_it_takes_locks
    File.write("#{dir}/unwinder.c", "int _Unwind_Backtrace(void) { return 0; }")
    env = { "LD_PRELOAD" => CFixture.build("#{dir}/unwinder.c") }

    assert_match(/lock/, run_ruby("begin; Pf2.start(unwinder: :backtrace); rescue => e; print e.message; end", env:))
  end
end
