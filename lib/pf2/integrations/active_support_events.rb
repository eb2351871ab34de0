# frozen_string_literal: true

require_relative "../middleware"
require_relative "app_code"
require_relative "jobs"
require_relative "queries"

module Pf2
  module Integrations
    # Turns the documented events of Rails into spans and labels. It wraps `Notifications.instrument` instead of
    # subscribing, since one subscriber makes Rails spend microseconds on every partial, whether pf2 records or not.
    # A span without a block costs half as much here, and adds fewer frames to every stack.
    module ActiveSupportEvents
      CACHE_OPERATIONS = %w[read read_multi write write_multi delete delete_multi exist? increment decrement]
                         .to_h { ["cache_#{_1}.active_support", { operation: _1 }.freeze] }.freeze
      SPANS = {
        "render_template.action_view" => "view", "render_partial.action_view" => "view",
        "render_collection.action_view" => "view", "process_action.action_controller" => "action",
        "perform.active_job" => "job", **CACHE_OPERATIONS.transform_values { "cache" }
      }.freeze

      def instrument(name, payload = {})
        return super unless (span = SPANS[name]) && Pf2.recording?
        return Jobs.track(payload[:job].class.name) { super } if span == "job"

        data = ActiveSupportEvents.describe(name, span, payload)
        started = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) if data
        super
      ensure
        Pf2.span_since(started, span, data) if started
      end

      def self.describe(name, span, payload)
        case span
        when "view" then { view: AppCode.relative(payload[:identifier].to_s) }
        when "cache" then CACHE_OPERATIONS[name]
        else name_request(payload)
        end
      end

      # An action has no span of its own.
      def self.name_request(payload)
        env = payload[:request]&.env
        Middleware::Request.of(env)&.routed("#{payload[:controller]}##{payload[:action]}") if env
        nil
      end

      # Active Record calls its Instrumenter directly.
      module Sql
        def instrument(name, payload = {})
          data = Queries.describe(payload) if name == "sql.active_record" && Pf2.recording?
          started = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) if data
          super
        ensure
          Pf2.span_since(started, "sql", data) if started
        end
      end
    end
  end
end
