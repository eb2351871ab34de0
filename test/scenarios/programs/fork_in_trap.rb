# frozen_string_literal: true

# A trap handler, where Ruby refuses locks and `require`, forks a worker and later ends the program.
require_relative "../prelude"

statuses = []
trap("USR1") { statuses << Process.wait2(fork { fib(18) && exit!(3) }).last.exitstatus }
trap("USR2") do
  check statuses == [3, 3, 3], statuses.inspect
  $stdout.syswrite("ok\n")
  exit!(0)
end
3.times do |round|
  Process.kill("USR1", Process.pid)
  repeat_for(0.1) { fib(18) } until statuses.size > round
end
repeat_for(0.2) { fib(18) }
Process.kill("USR2", Process.pid)
sleep
