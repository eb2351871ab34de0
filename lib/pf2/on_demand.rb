# frozen_string_literal: true

module Pf2
  # Loads what `require "pf2"` leaves for later. Unlike `autoload` it works in a trap handler.
  module OnDemand
    @loaded = {}

    def self.load(name)
      @loaded[name] ||= require_relative(name) || true
    rescue ThreadError
      @loaded[name] = Thread.new { require_relative(name) }.join && true
    end
  end
end
