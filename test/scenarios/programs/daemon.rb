# frozen_string_literal: true

# Process.daemon in a child interpreter; the daemon must compute, report and terminate.
require_relative "../prelude"

if ARGV[0] == "child"
  repeat_for(0.2) { fib(20) }
  Process.daemon(true, true)
  $stdout.sync = true
  puts Process.pid
  repeat_for(0.4) { Thread.new { fib(20) }.join }
  puts fib(20)
  exit
end
IO.popen([RbConfig.ruby, __FILE__, "child"]) do |io|
  pid = Integer(io.gets)
  reader = Thread.new { io.read } # EOF arrives only when the daemon is gone
  finished = reader.join(3.5)
  Process.kill(:KILL, pid) unless finished
  check finished, "daemon hung (output so far: #{reader.value.inspect})"
  check reader.value == "6765\n", "daemon said #{reader.value.inspect}"
end
puts "ok"
