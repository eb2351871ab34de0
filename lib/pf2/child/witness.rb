# frozen_string_literal: true

module Pf2
  class Child
    # An idle process in our process group. A signal that reaches it was sent to the whole group, by the terminal or by
    # the likes of `timeout`, so the command has had it too. Many programs take a second INT as "quit without cleaning
    # up", and a trap handler cannot see who sent a signal.
    class Witness
      def initialize(signals)
        questions, @questions = IO.pipe
        @answers, answers = IO.pipe
        @pid = fork do
          [@questions, @answers].each(&:close)
          attend(signals, questions, answers)
        ensure
          exit!(0)
        end
        [questions, answers].each(&:close)
        @answers.gets
      end

      # Whether the signal has come since it was last asked about.
      def saw?(signal)
        @questions.puts(signal)
        @answers.wait_readable(1) && @answers.gets == "true\n"
      rescue IOError, SystemCallError
        false
      end

      def dismiss
        Process.kill(:KILL, @pid)
        Process.wait(@pid)
        [@questions, @answers].each(&:close)
      end

      private

      def attend(signals, questions, answers)
        seen = Hash.new(0)
        signals.each { |signal| trap(signal) { seen[signal] += 1 } }
        Process.setproctitle("signal witness") # Whoever signals pf2 by its command line must not hit this too.
        answers.puts("ready")
        questions.each_line(chomp: true) do |signal|
          answers.puts(seen[signal].positive?)
          seen[signal] -= 1 if seen[signal].positive?
        end
      end
    end
  end
end
