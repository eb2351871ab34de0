# frozen_string_literal: true

require_relative "../middleware"
require_relative "app_code"
require_relative "jobs"
require_relative "queries"

module Pf2
  module Integrations
    # Turns the documented events of Rails into spans and labels. It wraps `Notifications.instrument` instead of
    # subscribing, since one subscriber makes Rails spend microseconds on every partial, whether pf2 records or not.
    module ActiveSupportEvents
      CACHE_OPERATIONS = %w[read read_multi write write_multi delete delete_multi exist? increment decrement]
                         .to_h { ["cache_#{_1}.active_support", _1.freeze] }.freeze

      def instrument(name, payload = {})
        return super unless Pf2.recording?

        case name
        when "render_template.action_view", "render_partial.action_view", "render_collection.action_view"
          Pf2.span("view", view: AppCode.relative(payload[:identifier].to_s)) { super }
        when "process_action.action_controller"
          ActiveSupportEvents.name_request(payload)
          super
        when "perform.active_job" then Jobs.track(payload[:job].class.name) { super }
        else
          operation = CACHE_OPERATIONS[name]
          operation ? Pf2.span("cache", operation:) { super } : super
        end
      end

      def self.name_request(payload)
        env = payload[:request]&.env or return
        Middleware::Request.of(env)&.routed("#{payload[:controller]}##{payload[:action]}")
      end

      # Active Record calls its Instrumenter directly.
      module Sql
        def instrument(name, payload = {})
          return super unless name == "sql.active_record" && Pf2.recording? && Queries.sent?(payload)

          Pf2.span("sql", Queries.describe(payload)) { super }
        end
      end
    end
  end
end
