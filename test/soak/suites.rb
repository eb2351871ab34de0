# frozen_string_literal: true

# Code that was written with no thought of pf2 gives the same results under pf2/auto at the shortest interval.
require "open3"
require "pf2"
require "tmpdir"

LIB = File.expand_path("../../lib", __dir__)
RUBYLIB = [LIB, *ENV.fetch("RUBYLIB", nil)].join(":")
TIMINGS = %r{^(Finished in|Top \d+ slowest).*|\d+\.\d+ (runs|tests|assertions)/s|0x\h{8,}}

def outcome(command, folder, env)
  output, status = Open3.capture2e({ "RUBYLIB" => RUBYLIB, **env }, *command, chdir: folder, stdin_data: "")
  # Tests that run in parallel finish in any order, and a backtrace may pass through pf2's wrappers.
  lines = output.scrub.gsub(TIMINGS, "").lines(chomp: true).grep_v(/\A[.SFE]*\z|#{Regexp.escape(LIB)}/)
  [status.to_i, *lines.map { _1.sub(/\A *\d+\) /, "") }]
end

def same?(name, command, folder)
  Dir.mktmpdir("pf2-suite-") do |dir|
    plain = outcome(command, folder, {})
    profiled = outcome(command, folder, "RUBYOPT" => "#{ENV.fetch("RUBYOPT", nil)} -rpf2/auto", "PF2_QUIET" => "1",
                                        "PF2_INTERVAL_MS" => "0.1", "PF2_OUT" => "#{dir}/out.json")
    same = plain.tally == profiled.tally
    samples = Pf2::Profile.load("#{dir}/out.json").stats[:samples]
    puts "#{name}: #{same ? "same" : "DIFFERENT"}, #{samples} samples; #{plain.grep(/\d+ (runs|examples|files)/).last}"
    puts((plain - profiled).map { "- #{_1}" }, (profiled - plain).map { "+ #{_1}" }) unless same
    same
  end
end

def test_command(folder)
  return %w[rspec --seed 1] if File.directory?("#{folder}/spec")

  script = 'Dir["test/**/{test_*,*_test}.rb"].sort.each { require File.expand_path(_1) }'
  [RbConfig.ruby, "-Ilib", "-Itest", "-e", script, "--", "--seed", "1"]
end

$stdout.sync = true
suites = [*Dir["#{Gem.default_dir}/gems/minitest-[0-9]*"].max, *ENV.fetch("SUITES", "").split(",")]
results = suites.map { same?(File.basename(_1), test_command(_1), _1) }
tree = ENV.fetch("TREE", RbConfig::CONFIG["rubylibdir"])
results << same?("RuboCop", %w[rubocop --force-default-config --cache false --format progress .], tree)
exit results.all?
