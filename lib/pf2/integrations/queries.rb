# frozen_string_literal: true

require_relative "app_code"

module Pf2
  module Integrations
    # Describes Active Record's queries, and finds the line behind those that repeat.
    module Queries
      # Walking the stack costs a tenth of a quick query, so only these runs of a query in a request name their line.
      TRACED_RUNS = Array.new(10) { [3 * (4**_1), true] }.to_h.freeze
      MAX_COUNTED = 500
      MYSQL_ADAPTERS = /mysql|trilogy/i

      @mysql = {}.compare_by_identity

      class << self
        # Marks the start of a request or job on this fiber.
        def start_counting = Thread.current[:pf2_query_runs] = nil

        def sent?(payload) = !payload[:cached] && payload[:sql].is_a?(String)

        # The data of a query's span.
        def describe(payload)
          sql = Requests.scrub_sql(payload[:sql], mysql?(payload[:connection]))
          source = AppCode.caller_line if TRACED_RUNS.key?(count(sql))
          source ? { sql:, source: } : { sql: }
        end

        private

        def count(sql)
          runs = Thread.current[:pf2_query_runs] ||= Hash.new(0)
          runs.clear if runs.size > MAX_COUNTED
          runs[sql] += 1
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
