# frozen_string_literal: true

module Pf2
  class Check
    # Reads a limit such as 200, "200ms", "1.5 s", "10%" or "5,000 objects".
    module Budget
      LIMIT = /\A\s*(?<amount>(?:\d{1,3}(?:,\d{3})+|\d[\d_]*)(?:\.\d+)?|\.\d+)\s*(?<unit>\S*)\s*\z/
      UNITS = { "" => [:ms, 1], "ms" => [:ms, 1], "s" => [:ms, 1000], "%" => [:percent, 1],
                "objects" => [:objects, 1], "allocations" => [:objects, 1] }.freeze

      def self.parse(method, limit)
        amount, name = LIMIT.match(limit.to_s.downcase)&.captures
        unit, scale = UNITS.fetch(name) do
          raise ArgumentError,
                "the budget of #{method} must be like 200ms, 1.5s, 10% or 5000 objects, not #{limit.inspect}"
        end
        { method: method.to_s.strip, limit: amount.delete(",_").to_f * scale, unit: }
      end
    end
  end
end
