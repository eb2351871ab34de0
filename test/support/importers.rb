# frozen_string_literal: true

require "json"
require "pathname"

# Other people's programs that read pf2's files. It needs Programs.
module Importers
  # Loads the file in the Firefox Profiler's own importer, and yields a lambda that runs its commands.
  def in_firefox_profiler(path)
    client = File.realpath(node_module("@firefox-devtools/profiler-cli/dist/profiler-cli.js"))
    env = { "PROFILER_CLI_SESSION_DIR" => "#{dir}/sessions" }
    # Its daemon has half a second to start, which a busy machine can miss.
    attempts = 5.times.lazy.map { run_command("node", client, "load", path, "--session", "try#{_1}", env:) }
    loaded = attempts.find { !_1.err.match?(/daemon|timeout|timed out/i) }
    assert loaded&.status&.success?, "the importer did not load #{path}: #{loaded&.err}"
    yield ->(*command) { JSON.parse(output_of("node", client, *command, "--json", env:)) }
  ensure
    run_command("node", client, "stop", "--all", env:) if env
  end

  # For each file, speedscope's own total time by function, as it prints it.
  def speedscope_totals(*paths) = JSON.parse(output_of("node", "#{__dir__}/speedscope.js", *paths))

  def pprof(path, *options)
    tool = Dir["/usr/lib/go-*/pkg/tool/*/pprof"].max || %w[go tool pprof]
    output_of(*tool, *options, path)
  end

  # pprof's cumulative figure by function, in nanoseconds or as a count.
  def pprof_totals(path, *options)
    table = pprof(path, "-top", "-nodefraction=0", "-unit=ns", *options)
    table.scan(/^ *\S+ +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*)$/).to_h { |total, name| [name, total.to_i] }
  end

  def pprof_ms(...) = pprof_totals(...).transform_values { _1 / 1e6 }

  private

  def node_module(path)
    found = Pathname(Programs::ROOT).ascend.map { _1.join("node_modules", path) }.find(&:exist?)
    found || flunk("#{path} is missing: run npm ci")
  end

  def output_of(*command, **options)
    result = run_command(*command, **options)
    assert_predicate result.status, :success?, "#{command.join(" ")}\n#{result.err}"
    result.out
  end
end
