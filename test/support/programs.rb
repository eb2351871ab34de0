# frozen_string_literal: true

require "fileutils"
require "rbconfig"
require "tmpdir"

# Runs other programs as a user would, in a folder that lasts for one test.
module Programs
  ROOT = File.expand_path("../..", __dir__)
  Result = Data.define(:out, :err, :status)

  def dir = @dir ||= Dir.mktmpdir("pf2-test-")

  def teardown
    FileUtils.remove_entry(@dir) if @dir
    super
  end

  def run_command(*command, env: {}, limit: 120)
    out, err = %w[.stdout .stderr].map { File.join(dir, _1) }
    env = { "RUBYLIB" => ["#{ROOT}/lib", *ENV.fetch("RUBYLIB", nil)].join(":") }.merge(env)
    pid = spawn(env, *command, in: File::NULL, out:, err:, chdir: dir, pgroup: true, rlimit_core: 0)
    status = Process.detach(pid).join(limit)&.value
    Process.kill(:KILL, -pid) unless status
    assert status, "still running after #{limit} s: #{command.join(" ")}\n#{File.read(err)}"
    Result.new(*[out, err].map { File.read(_1, encoding: "UTF-8") }, status)
  end

  # Runs source, with pf2 and Measuring loaded, as app.rb in a new Ruby, and returns what it printed.
  def run_ruby(source, flags: [], **)
    File.write("#{dir}/app.rb", "include Measuring; #{source}")
    result = run_command(RbConfig.ruby, *flags, "-rpf2", "-r#{__dir__}/measuring", "app.rb", **)
    assert_predicate result.status, :success?, result.err
    result.out
  end

  def run_pf2(*, **) = run_command(RbConfig.ruby, "#{ROOT}/exe/pf2", *, **)
end
