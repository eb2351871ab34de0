# frozen_string_literal: true

require_relative "sampler_case"

class BlameTest < SamplerCase
  JITS.each do |engine, flags|
    define_method(:"test_waits_are_blamed_on_those_who_held_the_gvl_under_#{engine}") do
      _, held = record_apart(<<~RUBY, flags:)
        require "zlib"
        def most = Calls.compute(30)
        def some = Calls.compute(10)
        def innocent(data) = Zlib.deflate(data)
        data = Random.new(1).bytes(2_000_000)
        Pf2.profile do
          hogs = %i[most some].map do |name|
            Thread.new { facts[name] = 25.times.sum { began = wall_ms; send(name); (wall_ms - began).tap { Thread.pass } } }
          end
          zlib = Thread.new { innocent(data) while hogs.any?(&:alive?) }
          sleep 0.001 while zlib.alive?
        end
      RUBY
      holders = JSON.parse(run_pf2("gvl", "--json", "profile.json").out, symbolize_names: true)[:holders]
      share = ->(name) { holders.select { _1[:name].end_with?(name) }.sum { _1[:caused_percent] } }

      %i[most some].each { assert_in_delta 100 * held[_1] / held.values.sum, share.call("Object##{_1}"), 10 }
      assert_operator share.call("Object#innocent"), :<, 5
    end
  end
end
