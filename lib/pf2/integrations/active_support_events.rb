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
      CACHE_SPANS = %w[read read_multi write write_multi delete delete_multi exist? increment decrement]
                    .to_h { ["cache_#{_1}.active_support", PreparedSpan.new("cache", { operation: _1 })] }.freeze
      KINDS = {
        "render_template.action_view" => :view, "render_partial.action_view" => :view,
        "render_collection.action_view" => :view, "process_action.action_controller" => :action,
        "perform.active_job" => :job, **CACHE_SPANS.transform_values { :cache }
      }.freeze
      MAX_VIEWS = 5000

      @views = {}

      def instrument(name, payload = {})
        return super unless Pf2.recording? && (kind = KINDS[name])
        return Jobs.track(payload[:job].class.name) { super } if kind == :job

        span = ActiveSupportEvents.span_for(name, kind, payload)
        started = Tracker.now if span
        super
      ensure
        span.since(started) if span && started
      end

      class << self
        def span_for(name, kind, payload)
          case kind
          when :view then view_span(payload[:identifier].to_s)
          when :cache then CACHE_SPANS[name]
          else name_request(payload)
          end
        end

        private

        def view_span(path)
          @views.fetch(path) do
            @views.clear if @views.size > MAX_VIEWS
            @views[path] = PreparedSpan.new("view", { view: AppCode.relative(path) })
          end
        end

        # An action has no span of its own.
        def name_request(payload)
          env = payload[:request]&.env
          Middleware::Request.of(env)&.routed("#{payload[:controller]}##{payload[:action]}") if env
          nil
        end
      end

      # Active Record calls its Instrumenter directly.
      module Sql
        def instrument(name, payload = {})
          span = Queries.span_for(payload) if Pf2.recording? && name == "sql.active_record"
          started = Tracker.now if span
          super
        ensure
          span.since(started) if span && started
        end
      end
    end
  end
end
