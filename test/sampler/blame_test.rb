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
        def waiter = sleep(0.001)
        data = Random.new(1).bytes(2_000_000)
        Pf2.profile do
          hogs = %i[most some].map do |name|
            Thread.new { facts[name] = 25.times.sum { began = wall_ms; send(name); (wall_ms - began).tap { Thread.pass } } }
          end
          zlib = Thread.new { innocent(data) while hogs.any?(&:alive?) }
          waiter while zlib.alive?
        end
      RUBY
      shares = shares_of_blame("Object#waiter")

      assert_in_delta 100 * held[:most] / held.values.sum, shares[/most/], 10
      assert_in_delta 100 * held[:some] / held.values.sum, shares[/some/], 10
      assert_operator shares[/innocent/], :<, 5
    end
  end

  private

  def shares_of_blame(waiter)
    raise NotImplementedError
  end
end
