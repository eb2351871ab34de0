# frozen_string_literal: true

# system, spawn, backticks and popen in a loop, checking output and exit status.
require_relative "../prelude"

repeat_for(1.0) do |i|
  check system("true"), "system: #{Process.last_status.inspect}"
  check `echo #{i}` == "#{i}\n", "backticks: #{Process.last_status.inspect}"
  check Process.wait2(spawn("sh", "-c", "exit 3")).last.exitstatus == 3, "spawn: #{Process.last_status.inspect}"
  echoed = IO.popen("cat", "r+") do |cat|
    cat.write("x")
    cat.close_write
    cat.read
  end
  check echoed == "x", "popen: #{Process.last_status.inspect}"
  fib(18)
end
puts "ok"
