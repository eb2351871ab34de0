# frozen_string_literal: true

require_relative "app_code"

module Pf2
  module Integrations
    # Describes Active Record's queries, and finds the line behind those that repeat.
    module Queries
      # Walking the stack costs a fifth of a quick query, so only the 3rd, 96th, 3,072nd... run in a request is traced.
      Query = Struct.new(:data, :runs, :traced_run)
      MAX_COUNTED = 500
      MYSQL_ADAPTERS = /mysql|trilogy/i

      @mysql = {}.compare_by_identity

      class << self
        # Marks the start of a request or job on this fiber.
        def start_counting = Thread.current[:pf2_queries] = nil

        # The data of a query's span, or nil if the query cache has the answer.
        def describe(payload)
          sql = payload[:sql]
          return if payload[:cached] || !sql.is_a?(String)

          seen = Thread.current[:pf2_queries] ||= {}
          query = seen[sql] || first_sight(seen, payload)
          return query.data unless (query.runs += 1) == query.traced_run

          query.traced_run *= 32
          { **query.data, source: AppCode.caller_line }.compact
        end

        private

        def first_sight(seen, payload)
          seen.clear if seen.size > MAX_COUNTED
          sql = Requests.scrub_sql(payload[:sql], mysql?(payload[:connection]))
          query = seen[sql] ||= Query.new({ sql: }, 0, 3)
          # With its values kept apart, the very same text will come again.
          seen[payload[:sql]] = query if payload[:binds]&.any?
          query
        end

        # Without an adapter to ask, double quotes are taken for a string, which hides more.
        def mysql?(connection)
          @mysql.fetch(connection.class) do |adapter|
            @mysql[adapter] = !connection || adapter.ancestors.any? { MYSQL_ADAPTERS.match?(_1.name) }
          end
        end
      end
    end
  end
end
