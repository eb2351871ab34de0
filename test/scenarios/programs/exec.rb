# frozen_string_literal: true

# exec of a CPU-burning shell, which must not be killed by leftover timers or pending signals.
require_relative "../prelude"

repeat_for(0.4) { fib(20) }
exec "sh", "-c", "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done; echo ok"
