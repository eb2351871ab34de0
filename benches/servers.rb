# frozen_string_literal: true

# What always-on profiling costs the example Rails app under Puma, and how long a snapshot or a push keeps the GVL.
#
# Four client processes keep Puma's four threads busy. Rounds with and without a session alternate, and the cost is the
# median, over pairs of rounds, of the server's CPU time per request. A busy Ruby process is bound by that time.

require_relative "support/bench"
require "net/http"
require "tmpdir"
require "pf2/integrations"
require "puma"
require "puma/server"
require_relative "../test/support/pyroscope"

include Bench # rubocop:disable Style/MixinUsage

PAIRS = Integer(ENV.fetch("PAIRS", 101))
ROUNDS = { "/posts" => 40, "/posts/1" => 800 }.freeze

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
def report(name, figure, target) = puts(format("%-58s %-22s %s", name, figure, target))

# A process that requests a path so many times whenever it is told to.
def client(port)
  pipe = IO.popen("-", "r+") and return pipe
  $stdout.sync = true
  while (order = $stdin.gets)
    path, count = order.split
    Net::HTTP.start("127.0.0.1", port) { |http| count.to_i.times { http.get(path).value } }
    puts
  end
  exit!
end

def round(clients, path)
  cpu_ms { clients.each { _1.puts("#{path} #{ROUNDS.fetch(path) / clients.size}") }.each(&:gets) }
end

# The longest that this thread is kept from running while another does the work.
def longest_stall(&)
  worker = Thread.new(&)
  longest = 0
  while worker.alive?
    before = now
    Thread.pass
    longest = [longest, now - before].max
  end
  worker.join && longest
end

def load_for(seconds, clients)
  stop = now + (seconds * 1000)
  ROUNDS.each_key { round(clients, _1) } while now < stop
end

def report_throughput(clients, path)
  report("#{path}: CPU time per request", format("%.2f ms", round(clients, path) / ROUNDS.fetch(path)), "")
  report("#{path}: no profiler on either side (the noise)", overhead(PAIRS) { round(clients, path) }, "")
  cost = overhead(PAIRS) do |profiled|
    session = (Pf2::Session.new.start if profiled)
    round(clients, path) # What starting a session costs is not part of leaving it on.
    round(clients, path).tap { session&.stop }
  end
  report("#{path}: default session with the Rails hooks", cost, "at most 1%")
end

# The hooks' own share, on one thread with no server: requests with and without them alternate while a session runs.
def report_hooks(path)
  env = Rack::MockRequest.env_for(path)
  hooked = true
  Pf2.singleton_class.prepend(Module.new { define_method(:recording?) { hooked && super() } })
  Pf2.profile(interval_ms: 1000) do
    cost = overhead(PAIRS * 20) do |on|
      hooked = on
      started = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
      Rails.application.call(env.dup).last.close
      Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) - started
    end
    report("#{path}: the hooks alone, without Puma or sampling", cost, "")
  end
  hooked = true
end

def report_stalls(clients, pyroscope)
  session = Pf2::Session.new(history: 60).start
  push = Pf2.push(url: pyroscope.url, app: "blog", every: 3600)
  stalls = Array.new(6) do
    load_for(10, clients)
    [longest_stall { session.snapshot }, longest_stall { push.flush }]
  end
  ["snapshot of 10 to 60 s", "push of 10 s"].zip(stalls.transpose) do |name, times|
    report("GVL held by a #{name}: median, worst", format("%.1f ms, %.1f ms", median(times), times.max), "at most 5 ms")
  end
  report("size of a push, gzipped", "#{median(pyroscope.uploads.map { _1.pprof.bytesize }) / 1024} kB", "")
  push.stop
  pyroscope.close
end

Dir.mktmpdir do |dir|
  ENV.update("RAILS_ENV" => "production", "BLOG_DATABASE" => "#{dir}/blog.sqlite3")
  require_relative "../examples/blog/config/environment"
  puma = Puma::Server.new(Rails.application, nil, min_threads: 4, max_threads: 4)
  port = puma.add_tcp_listener("127.0.0.1", 0).addr[1]
  clients = Array.new(4) { client(port) }
  puma.run
  load_for(3, clients)

  ROUNDS.each_key { report_throughput(clients, _1) }
  report("longest stall beside a thread that only sleeps", format("%.1f ms", longest_stall { sleep 0.05 }), "")
  report_stalls(clients, Pyroscope.new)
  ROUNDS.each_key { report_hooks(_1) }
  clients.reverse_each(&:close)
  puma.stop(true)
end
