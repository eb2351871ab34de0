# frozen_string_literal: true

require "socket"
require_relative "../secret"

module Pf2
  module Serve
    # A line to the Agent of each running process. Profiles travel in files; a line carries only the call to write one.
    class Roster
      # A process cannot answer while a C function keeps its GVL. Its last periodic save then stands in.
      PATIENCE_SECONDS = 3

      # The name of an abstract socket, which leaves no file behind and fits however long TMPDIR is.
      attr_reader :address

      def initialize
        @address = "pf2-serve-#{Secret.random.reveal}"
        @listener = UNIXServer.new("\0#{@address}")
        @lines = []
        @calls = 0
        @lock = Mutex.new
        Thread.new { loop { @listener.accept.then { |line| @lock.synchronize { admit(line) } } } }
      end

      def size = @lines.size

      # Has every process save its profile.
      def call = @lock.synchronize { call_all }

      private

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

      def call_all
        @calls += 1
        deadline = now + PATIENCE_SECONDS
        waiting = @lines.dup.select { |line| talk(line) { line.write_nonblock("#{@calls}\n") } }
        while waiting.any? && (ready = IO.select(waiting, nil, nil, [deadline - now, 0].max))
          waiting -= ready.first.reject { |line| talk(line) { !line.readpartial(65_536).end_with?("#{@calls}\n") } }
        end
      end

      def admit(line)
        return line.close unless [0, line.getpeereid.first].include?(Process.euid)

        # A build can run thousands of short processes while nobody looks at the page.
        @lines.dup.each { |old| hang_up(old) if old.recv_nonblock(1, Socket::MSG_PEEK, exception: false).to_s.empty? }
        @lines << line
      end

      def talk(line)
        yield
      rescue IOError, SystemCallError
        hang_up(line)
      end

      def hang_up(line)
        @lines.delete(line)
        line.close
        false
      end
    end
  end
end
