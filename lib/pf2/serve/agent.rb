# frozen_string_literal: true

require "socket"
require_relative "../background"
require_relative "../middleware"
require_relative "../trouble"

module Pf2
  module Serve
    # Runs in each process under `pf2 serve`, and saves its profile whenever the Roster calls.
    class Agent
      def initialize(address)
        @address = address
      end

      def start
        Middleware::Request.number_all = true
        Lifecycle.subscribe(self)
        after_fork
      end

      def after_fork
        @line&.close
        @line = line = UNIXSocket.new("\0#{@address}")
        @thread = Background.start("serve") { answer(line) }
      rescue SystemCallError
        # This process has outlived `pf2 serve`.
      end

      def carry_on = (after_fork unless @thread&.alive?)

      private

      def answer(line)
        while (call = line.gets)
          Trouble.contain("save the live profile") { Auto.session.checkpoint }
          line.write(call)
        end
      rescue IOError, SystemCallError
        # `pf2 serve` has ended, or the program closed every descriptor.
      end
    end
  end
end
