# frozen_string_literal: true

require "test_helper"

# Faults that other profilers have had. `rake soak:safety` runs these at their full size.
class SafetyTest < Pf2::TestCase
  parallelize_me!

  FULL = ENV.key?("FULL_SIZE")
  LIMIT = FULL ? 1800 : 120
  RESOURCES = <<~RUBY
    def resources
      { timers: File.read("/proc/self/timers").scan(/^ID:/).size, descriptors: Dir.children("/proc/self/fd").size,
        ruby_threads: Thread.list.size }
    end
    def rss_mb = File.read("/proc/self/status")[/VmRSS:\\s*(\\d+)/, 1].to_i / 1024
    def keep_busy(count) = Array.new(count) { Thread.new { loop { fib(12); Thread.pass } } }
  RUBY

  def test_a_session_that_is_never_stopped_does_not_change_the_ending
    ["", "exit 3", "raise 'boom'", "abort 'no'", "Process.kill(:TERM, $$); sleep"].each do |ending|
      plain, profiled = ["", "Pf2.start(interval_ms: 0.1)"].map do |start|
        source = "#{start}\nThread.new { loop { Thread.pass } }; 300_000.times { _1 }; puts 'hello'; #{ending}"
        result = run_command(RbConfig.ruby, "-rpf2", "-e", source)
        [result.out, result.err, result.status.to_i]
      end

      assert_equal plain, profiled
    end
  end

  def test_starting_and_stopping_beside_busy_threads_leaks_nothing
    before, after, growth = run_ruby(<<~RUBY, limit: LIMIT).lines
      #{RESOURCES}
      keep_busy(2)
      cycle = ->(count) { count.times { Pf2.profile(interval_ms: 0.1) { fib(14) } }; GC.start }
      cycle.(50)
      p resources
      memory = rss_mb
      cycle.(#{FULL ? 10_000 : 200})
      p resources, rss_mb - memory
    RUBY
    assert_equal before, after
    assert_operator Integer(growth), :<, 32
  end

  def test_stopped_it_has_no_timer_and_no_thread_that_wakes
    timers, wakes = run_ruby(<<~RUBY).lines.map { Integer(_1) }
      #{RESOURCES}
      rubys = Dir.children("/proc/self/task")
      switches = lambda do
        (Dir.children("/proc/self/task") - rubys).sum do |task|
          File.read("/proc/self/task/\#{task}/status").scan(/ctxt_switches:\\s*(\\d+)/).sum { _1[0].to_i }
        rescue SystemCallError
          0
        end
      end
      Pf2.profile(interval_ms: 0.1) { burn(20) }
      sleep 0.2
      before = switches.()
      sleep 0.5
      p resources[:timers], [switches.() - before, 0].max
    RUBY
    assert_equal [0, 0], [timers, wakes]
  end

  def test_a_timer_that_cannot_be_created_is_an_error_and_a_later_start_works
    refused, running, samples = run_ruby(<<~RUBY).lines(chomp: true)
      soft, hard = Process.getrlimit(:SIGPENDING)
      Process.setrlimit(:SIGPENDING, 0, hard)
      begin
        Pf2.start
      rescue Pf2::Error => e
        puts e.message
      end
      puts Pf2.running?
      Process.setrlimit(:SIGPENDING, soft, hard)
      puts Pf2.profile { burn(30) }.samples.count
    RUBY
    assert_match(/timer/, refused)
    assert_equal "false", running
    assert_predicate Integer(samples), :positive?
  end

  def test_signals_do_not_keep_restarting_a_slow_fork
    plain, profiled = run_ruby(<<~RUBY, limit: LIMIT).lines.map { Float(_1) }
      ballast = "x" * (#{FULL ? 1024 : 200} << 20)
      cost = lambda do
        start = cpu_ms
        3.times { Process.wait(fork { exit! }); system("true") }
        p cpu_ms - start
      end
      cost.()
      Pf2.profile(interval_ms: 0.1, native: false) { cost.() }
      ballast.clear
    RUBY
    assert_operator profiled, :<, (plain * 5) + 100
  end

  def test_no_signal_follows_an_exec
    File.write("#{dir}/exec.rb", <<~RUBY)
      Pf2.start(interval_ms: 0.1, native: false)
      Thread.new { loop { Thread.pass } }
      50_000.times { _1 }
      exec "sh", "-c", "i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done"
    RUBY
    statuses = Array.new(FULL ? 500 : 10) { run_command(RbConfig.ruby, "--disable-gems", "-rpf2", "exec.rb").status }

    assert_empty statuses.reject(&:success?)
  end

  def test_hooks_do_not_deadlock_with_frequent_collections_and_pipe_traffic
    limits = %w[MALLOC_LIMIT MALLOC_LIMIT_MAX OLDMALLOC_LIMIT OLDMALLOC_LIMIT_MAX].to_h { ["RUBY_GC_#{_1}", "65536"] }
    rounds = run_ruby(<<~RUBY, env: limits, limit: LIMIT)
      rounds = Array.new(4, 0)
      rounds.each_index do |index|
        Thread.new { IO.pipe { |from, to| loop { to.write("x" * 4096); from.read(4096); rounds[index] += 1 } } }
      end
      #{FULL ? 2000 : 30}.times { Pf2.profile(interval_ms: 0.1, native: false) { sleep 0.002 } }
      puts rounds.min
    RUBY
    assert_predicate Integer(rounds), :positive?
  end
end
