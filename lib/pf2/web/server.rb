# frozen_string_literal: true

require "socket"
require_relative "../error"
require_relative "../secret"
require_relative "connection"

module Pf2
  module Web
    # A small HTTP server that serves nothing except under a random token.
    #
    #   server = Server.new(port: 0)
    #   server.get("") { Response.html(page) }
    #   puts server.url
    #   server.run
    class Server
      LOOPBACK = "127.0.0.1"
      MAX_CONNECTIONS = 32
      CORS = { "access-control-allow-origin" => "*", "access-control-allow-private-network" => "true" }.freeze

      # Listens at once. Port 0 takes any free port.
      def initialize(host: LOOPBACK, port: 0, patience: Connection::PATIENCE_SECONDS)
        @listener = listen(host, port)
        @address = @listener.connect_address
        @patience = patience
        @token = Secret.random
        @routes = {}
        @slots = Thread::SizedQueue.new(MAX_CONNECTIONS)
      end

      # `path` is what follows the token's slash. The block takes a Request and returns a Response.
      # It must change nothing: browsers and chat programs fetch links unasked.
      def get(path, &handler) = route("GET", path, handler)
      def post(path, &handler) = route("POST", path, handler)

      def port = @address.ip_port
      def url(path = "") = "http://#{@address.inspect_sockaddr}/#{@token.reveal}/#{path}"
      def loopback? = @listener.local_address.then { _1.ipv4_loopback? || _1.ipv6_loopback? }

      # A link that makes the Firefox Profiler, in the user's browser, fetch the profile served at `path`.
      def firefox_profiler_url(path)
        "https://profiler.firefox.com/from-url/#{url(path).gsub(/[^\w.~-]/) { format("%%%02X", _1.ord) }}"
      end

      # Serves until `close`, each connection on a thread of its own.
      def run
        until @listener.closed?
          @slots << true
          Thread.new(@listener.accept) { converse(_1) }.name = "pf2 web connection"
        end
      rescue IOError
        raise unless @listener.closed?
      end

      # Serves in the background.
      def start
        Thread.new { run }.name = "pf2 web"
        self
      end

      def close = @listener.close

      private

      def listen(host, port)
        raise Error, "port #{port} is not between 0 and 65535" unless port.between?(0, 65_535)

        TCPServer.new(host, port)
      rescue Errno::EADDRINUSE
        raise Error, "port #{port} is already in use on #{host}: choose another with -p PORT, or any with -p 0"
      rescue SystemCallError, SocketError => e
        raise Error, "cannot listen on #{host}, port #{port}: #{e.message}"
      end

      def route(verb, path, handler)
        (@routes[path] ||= {})[verb] = handler
        self
      end

      def converse(socket)
        connection = Connection.new(socket, patience: @patience)
        request = nil
        response = refusing { answer(request = connection.read) }
        connection.write(response, body: request&.verb != "HEAD")
      rescue IOError, SystemCallError
        # The client left or stalled, so there is nobody to tell.
      ensure
        socket.close
        @slots.pop
      end

      def answer(request)
        raise Refusal.new(404, "Open the whole URL that pf2 printed.") unless @token.matches?(request.token)

        refusing { dispatch(request) }.tap { _1.headers.merge!(CORS) }
      end

      def dispatch(request)
        path = request.path or return Response.new("", status: 308, headers: { "location" => "/#{@token.reveal}/" })
        handlers = @routes.fetch(path) { raise Refusal.new(404, "There is no such page.") }
        return Response.new("", status: 204) if request.verb == "OPTIONS"

        handler = handlers[request.verb == "HEAD" ? "GET" : request.verb]
        return handler.call(request) if handler

        Response.new("", status: 405, headers: { "allow" => handlers.keys.join(", ") })
      rescue Refusal
        raise
      rescue StandardError => e
        Response.text(e.message, status: 500)
      end

      def refusing
        yield
      rescue Refusal => e
        Response.text(e.message, status: e.status)
      end
    end
  end
end
