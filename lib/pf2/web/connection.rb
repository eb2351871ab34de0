# frozen_string_literal: true

require_relative "request"

module Pf2
  module Web
    # One request and its response, each within limits of size and time.
    class Connection
      MAX_HEAD_BYTES = 65_536 # Browsers send the cookies of every app that ever ran on localhost.
      PATIENCE_SECONDS = 10

      def initialize(socket, patience: PATIENCE_SECONDS)
        @socket = socket
        @patience = patience
      end

      def read
        deadline = now + @patience
        head = String.new
        until head.match?(/\n\r?\n/)
          raise Refusal.new(431, "A request may have #{MAX_HEAD_BYTES} bytes.") if head.bytesize > MAX_HEAD_BYTES
          raise IO::TimeoutError unless now < deadline && @socket.wait_readable([deadline - now, 0].max)

          head << @socket.readpartial(16_384)
        end
        Request.new(head)
      end

      def write(response, body: true)
        @socket.timeout = @patience
        @socket.write(response.head)
        @socket.write(response.body) if body
        @socket.close_write
        # Closing with input unread resets the connection, which can destroy the response on its way.
        @socket.read(MAX_HEAD_BYTES)
      end

      private

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    end
  end
end
