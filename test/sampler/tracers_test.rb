# frozen_string_literal: true

require_relative "sampler_case"

# One run is watched by gdb through USDT, by LTTng and by pf2 itself.
class TracersTest < SamplerCase
  PROGRAM = <<~RUBY
    File.write("shop.rb", "class Shop; end")
    Pf2.profile(tracepoints: :lttng, out: "profile.json") do
      Thread.new { Pf2.span("render") { Pf2.mark("miss") } }.join
      require "./shop"
      eval("1", nil, "snippet")
      Pf2.count("depth", 3)
      GC.start
      sleep 0.05
    end
  RUBY
  WITH_TEXT = { span_begin: "render", span_end: "render", mark: "miss", count: "depth", file_load: "shop.rb",
                compile: "snippet", class_definition: "Shop" }.freeze
  PLAIN = %i[gc_begin gc_end thread_start thread_end].freeze

  def test_usdt_lttng_and_markers_all_work_at_once
    File.write("#{dir}/app.rb", PROGRAM)
    usdt = with_lttng_session { run_under_gdb }
    lttng = run_command("babeltrace2", "#{dir}/trace").out

    WITH_TEXT.each do |event, text|
      assert_match(/^usdt #{event} .*#{text}$/, usdt)
      assert_match(/pf2:#{event} \w+=.*#{text}/, lttng)
    end
    PLAIN.each { |event| [usdt, lttng].each { assert_match(/(usdt |pf2:)#{event}/, _1) } }
    assert_empty %w[render miss load compile class GC] - Pf2::Profile.load("#{dir}/profile.json").markers.map(&:name)
  end

  private

  def run_under_gdb
    breaks = [*WITH_TEXT.keys, *PLAIN].map do |event|
      text = WITH_TEXT.key?(event) ? "$_probe_arg0" : '""'
      "break -probe-stap pf2:#{event}\ncommands\nsilent\nprintf \"usdt #{event} %s\\n\", #{text}\ncontinue\nend"
    end
    File.write("#{dir}/script", <<~GDB)
      handle #{(34..64).map { "SIG#{_1}" }.join(" ")} SIGVTALRM nostop noprint pass
      tcatch load pf2.so
      run
      #{breaks.join("\n")}
      continue
    GDB
    gdb = %w[gdb -q -batch -nx --readnever -x script --args]
    result = run_command(*gdb, RbConfig.ruby, "-rpf2", "app.rb", env: { "LTTNG_HOME" => dir })
    assert_match(/exited normally/, result.out, result.err)
    result.out
  end

  # A daemon started by root would serve the whole machine.
  def as_user(*command)
    File.chmod(0o777, dir)
    user = Process.uid.zero? ? %w[setpriv --reuid=65534 --regid=65534 --clear-groups] : []
    result = run_command(*user, *command, env: { "LTTNG_HOME" => dir })
    assert_predicate result.status, :success?, result.err
  end

  def with_lttng_session
    as_user("lttng-sessiond", "--no-kernel", "--daemonize")
    daemon = Integer(File.read("#{dir}/.lttng/lttng-sessiond.pid"))
    set_up = [%W[create test -o #{dir}/trace], %w[enable-event -u lttng_ust_tracef:*], %w[start]]
    set_up.each { as_user("lttng", "-n", *_1) }
    yield.tap { as_user("lttng", "-n", "destroy") }
  ensure
    Process.kill(:TERM, daemon) if daemon
    100.times { sleep 0.05 if File.exist?("#{dir}/.lttng/lttng-sessiond.pid") }
  end
end
