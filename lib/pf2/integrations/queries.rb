# frozen_string_literal: true

require_relative "app_code"

module Pf2
  module Integrations
    # Describes Active Record's queries, and finds the line behind those that repeat.
    module Queries
      Query = Struct.new(:sql, :span)
      MAX_KNOWN = 1000
      MAX_KNOWN_BYTES = 2000
      MYSQL_ADAPTERS = /mysql|trilogy/i

      @known = {}
      @mysql = {}.compare_by_identity

      class << self
        # Marks the start of a request or job on this fiber.
        def start_counting = Thread.current[:pf2_queries]&.clear

        # A query's span, or nil if the query cache has the answer.
        def span_for(payload)
          sql = payload[:sql]
          return if payload[:cached] || !sql.is_a?(String)

          query = @known[sql] || learn(payload)
          # Walking the stack costs a fifth of a quick query, so only these runs in a request are traced.
          case count(query)
          when 3, 96, 3072 then PreparedSpan.new("sql", { sql: query.sql, source: AppCode.caller_line }.compact)
          else query.span
          end
        end

        private

        def count(query)
          runs = Thread.current[:pf2_queries] ||= {}.compare_by_identity
          runs.clear if runs.size > MAX_KNOWN
          runs[query] = (runs[query] || 0) + 1
        end

        def learn(payload)
          @known.clear if @known.size > MAX_KNOWN
          sql = Requests.scrub_sql(payload[:sql], mysql?(payload[:connection]))
          query = @known[sql] ||= Query.new(sql, PreparedSpan.new("sql", { sql: }))
          # With its values kept apart, the very same text will come again.
          @known[payload[:sql]] = query if payload[:binds]&.any? && payload[:sql].bytesize < MAX_KNOWN_BYTES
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
