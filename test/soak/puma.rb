# frozen_string_literal: true

# A preloaded two-worker Puma under `pf2 run` boots, serves and stops, leaving one profile that holds both workers.
require "pf2"
require "socket"
require "timeout"
require "tmpdir"

PF2 = File.expand_path("../../exe/pf2", __dir__)
APP = <<~RUBY
  def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
  run ->(_env) { fib(27); [200, { "content-type" => "text/plain" }, ["pid \#{Process.pid}"]] }
RUBY

def request(dir)
  UNIXSocket.open("#{dir}/socket") do |socket|
    socket.write("GET / HTTP/1.0\r\n\r\n") && socket.read[/pid (\d+)/, 1].to_i
  end
end

# Returns the workers that answered, and Puma's status.
def serve(dir, signal)
  pid = spawn({ "TMPDIR" => "#{dir}/tmp" }, RbConfig.ruby, PF2, "run", "-o", "out.json",
              "--", "puma", "--preload", "-w2", "-t1:1", "-b", "unix://#{dir}/socket",
              chdir: dir, %i[out err] => "#{dir}/log", pgroup: true)
  Timeout.timeout(120) do
    sleep 0.05 until File.read("#{dir}/log").scan(/Worker \d .*booted/).size == 2
    workers = []
    workers |= Array.new(4) { Thread.new { request(dir) } }.map(&:value) until workers.size == 2
    Process.kill(signal, signal == :INT ? -pid : pid)
    [workers, Process.wait2(pid).last]
  end
rescue Timeout::Error
  Process.kill(:KILL, -pid)
  raise
end

def fault(dir, signal)
  workers, status = serve(dir, signal)
  return status.to_s unless status.success? || status.termsig == Signal.list[signal.name]

  files = Dir["{*.json,tmp/pf2-*}", base: dir]
  return "left #{files}" unless files == ["out.json"]

  samples = Pf2::Profile.load("#{dir}/out.json").samples
  computing = samples.select { |sample| sample.frames.any? { _1.name.end_with?("fib") } }
  found = computing.map { _1.thread.pid }.uniq
  "workers #{workers} served, but the profile has #{found}" unless found.sort == workers.sort
rescue Timeout::Error
  "hung"
end

$stdout.sync = true
rounds = Integer(ENV.fetch("ROUNDS", 20))
passed = %i[TERM INT].cycle.first(rounds).count do |signal|
  Dir.mktmpdir("pf2-puma-") do |dir|
    Dir.mkdir("#{dir}/tmp")
    File.write("#{dir}/config.ru", APP)
    why = fault(dir, signal)
    puts why ? "#{signal}: #{why}\n#{File.read("#{dir}/log")}" : "#{signal}: ok"
    !why
  end
end
puts "#{passed} of #{rounds} passed"
exit passed == rounds
