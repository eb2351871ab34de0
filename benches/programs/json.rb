# frozen_string_literal: true

# JSON: 30 round trips of 2,000 records for each unit of size

require "json"

records = Array.new(2000) do |id|
  { id:, name: "user #{id}", tags: %w[a b c], score: id / 7.0, place: { city: "Kyoto" } }
end
(30 * Integer(ARGV.first)).times { JSON.parse(JSON.generate(records)).group_by { _1["id"] % 10 } }
