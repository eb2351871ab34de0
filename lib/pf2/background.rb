# frozen_string_literal: true

module Pf2
  # Starts the few threads that pf2 has in a profiled program. Profiles of servers leave them out, by their name.
  module Background
    def self.start(purpose, &work)
      # A thread inherits deferred interrupts, as during a fork, and would then keep the process from exiting.
      thread = Thread.new { Thread.handle_interrupt(Object => :immediate) { work.call } }
      thread.name = "pf2 #{purpose}"
      # Puma warns of threads that were started before it forks, unless they have this.
      thread.thread_variable_set(:fork_safe, true)
      thread
    end
  end
end
