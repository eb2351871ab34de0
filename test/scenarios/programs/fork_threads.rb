# frozen_string_literal: true

# Several threads fork at once, while another computes. Some children exec, and some are killed.
require_relative "../prelude"

done = false
busy = keep_busy { !done }
endings = { -> { exit 4 } => 4, -> { exit!(5) } => 5, -> { exec "sh", "-c", "exit 6" } => 6,
            -> { Process.kill(:KILL, Process.pid) } => nil }
forkers = endings.map do |ending, expected|
  Thread.new do
    repeat_for(1.0) do
      status = Process.wait2(fork { fib(18) && ending.call }).last
      check status.exitstatus == expected, status.inspect
    end
  end
end
forkers.each(&:join)
done = true
busy.join
puts "ok"
