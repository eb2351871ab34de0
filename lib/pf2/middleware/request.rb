# frozen_string_literal: true

require_relative "../integrations/queries"
require_relative "../trouble"
require_relative "body"

module Pf2
  class Middleware
    # One request, from the call to the app until the server has finished with the body.
    class Request
      KEY = "pf2.request"
      UNROUTED = "(unrouted)"

      class << self
        # Whether every request gets an id, by which it can be cut out of a profile later.
        attr_accessor :number_all

        # The request that is being tracked, if the app is being called for it right now.
        def of(env) = env[KEY]&.then { _1 if _1.calling? }

        def next_id = @last_id = (@last_id || 0) + 1
      end

      attr_reader :id

      def initialize(env)
        @env = env
        @data = { endpoint: UNROUTED, method: env["REQUEST_METHOD"], status: 500 }
        @id = (Request.next_id if Request.number_all)
        @started = Tracker.now
      end

      def calling? = !@labels.nil?
      def endpoint = @data[:endpoint]

      def capture_with(capture)
        @id ||= Request.next_id
        @labels&.store(:pf2_request, @id)
        (@captures ||= []) << capture
      end

      # Names the request as soon as it is routed, for the sake of profiles taken before it ends.
      # The first action counts: a later one is rendering an error page.
      def routed(action = nil)
        @action ||= action
        @labels&.store(:endpoint, route)
      end

      # The response that the block returns, with a body that goes on tracking if it has work left to do.
      def track(&)
        response = call_app(&)
        status, headers, body = response if response.is_a?(Array)
        @data[:status] = status if status
        streaming = status && streams?(body) && !hijacked?(status, headers)
        streaming ? [status, headers, Body.new(body, self)] : response
      ensure
        finish(@env["rack.response_finished"]) unless streaming
      end

      # Counts the block as part of the request.
      def resume(&) = @started ? Pf2.label(**labels, &) : yield

      # Rack's list of `callbacks` can be added to only until the app has returned.
      def finish(callbacks = nil)
        started = @started or return
        @started = nil
        Trouble.contain("record a request") do
          Pf2.span_since(started, "request", @id ? @data.merge(pf2_request: @id) : @data)
          end_captures((Tracker.now - started) / 1e6, @env["rack.after_reply"] || callbacks) if @captures
        end
      end

      private

      def labels = @id ? { endpoint:, pf2_request: @id } : { endpoint: }

      def call_app
        Integrations::Queries.start_counting
        Pf2.late_label(**labels) do |current|
          @labels = current
          @env[KEY] = self
          yield
        ensure
          @labels = nil
          @env.delete(KEY)
          current[:endpoint] = @data[:endpoint] = route
        end
      end

      def route
        @env["pf2.endpoint"] || @action || last_action || @env["sinatra.route"] ||
          @env["action_dispatch.route_uri_pattern"] || UNROUTED
      end

      def last_action = @env["action_controller.instance"]&.then { "#{_1.class.name}##{_1.action_name}" }

      # An Array or a File runs none of the app's code.
      def streams?(body) = !(body.instance_of?(Array) || body.is_a?(IO))

      # A server ignores the body of a hijacked connection, and so need not close it.
      def hijacked?(status, headers)
        status == -1 || !@env["rack.hijack_io"].nil? || (headers.is_a?(Hash) && headers.key?("rack.hijack"))
      end

      # The server may not have sent the response yet, and the client should not wait for its profile.
      def end_captures(duration_ms, after_reply)
        work = proc { @captures&.each { _1.call(self, duration_ms) } }
        after_reply ? after_reply << work : work.call
      end
    end
  end
end
