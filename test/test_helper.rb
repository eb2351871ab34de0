# frozen_string_literal: true

require "minitest/autorun"
require "pf2"
require_relative "support/measuring"
require_relative "support/programs"

module Pf2
  class TestCase < Minitest::Test
    include Measuring
    include Programs
  end
end
