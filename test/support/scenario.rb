# frozen_string_literal: true

require "pf2"
require "rbconfig"
require "tmpdir"

# A hostile but legal program that checks itself, run under pf2/auto. It passes if it prints "ok" last, exits with 0,
# and leaves a profile with samples in its own code and no temporary file. Its header may hold "# env: A=b" and
# "# flags: --yjit".
class Scenario
  LIMIT_S = 90
  LIB = File.expand_path("../../lib", __dir__)

  class << self
    def all(names = ["*"], env: {})
      Dir["#{__dir__}/../scenarios/programs/{#{names.join(",")}}.rb"].map { new(_1, env:) }
    end

    # Most of the programs run for a fixed time, so more jobs than cores still helps.
    def faults(scenarios, jobs:)
      queue = Queue.new(scenarios).close
      workers = Array.new(jobs) do
        Thread.new do
          Enumerator.produce do
            queue.pop
          end.lazy.take_while(&:itself).filter_map(&:fault).to_a
        end
      end
      workers.flat_map(&:value)
    end
  end

  def initialize(file, env: {})
    @file = File.expand_path(file)
    @env = env
  end

  # What went wrong, or nil.
  def fault
    Dir.mktmpdir("pf2-scenario-") do |dir|
      Dir.mkdir("#{dir}/tmp")
      why = fault_in_run(dir) || fault_in_files(dir)
      "#{[File.basename(@file), *@env.map { _1.join("=") }].join(" ")}: #{why}" if why
    end
  end

  private

  def header(name) = File.read(@file)[/^# #{name}: (.*)/, 1].to_s.split

  def environment(dir)
    { "RUBYOPT" => "#{ENV.fetch("RUBYOPT", nil)} -rpf2/auto", "RUBYLIB" => [LIB, *ENV.fetch("RUBYLIB", nil)].join(":"),
      "PF2_OUT" => "#{dir}/profile.json", "PF2_QUIET" => "1", "TMPDIR" => "#{dir}/tmp" }
      .merge(header("env").to_h { _1.split("=", 2) }, @env)
  end

  def fault_in_run(dir)
    pid = spawn(environment(dir), RbConfig.ruby, *header("flags"), @file,
                in: File::NULL, out: "#{dir}/out", err: "#{dir}/err", pgroup: true, rlimit_core: 0, chdir: dir)
    status = Process.detach(pid).join(LIMIT_S)&.value
    Process.kill(:KILL, -pid) unless status
    out, err = %w[out err].map { File.read("#{dir}/#{_1}", encoding: "UTF-8").scrub }
    return if status&.success? && out.end_with?("ok\n") && !err.include?("pf2:")

    "#{status || "still running after #{LIMIT_S} s"}\n#{err.lines.first(80).join}"
  end

  def fault_in_files(dir)
    return "left #{Dir.children("#{dir}/tmp")} behind" unless Dir.empty?("#{dir}/tmp")

    samples = Pf2::Profile.load("#{dir}/profile.json").samples
    "no sample in the program's code" if samples.none? { |sample| sample.frames.any? { _1.file == @file } }
  rescue Pf2::Error => e
    e.message
  end
end
