# frozen_string_literal: true

require "rbconfig"

module Pf2
  class Check
    # Measures how fast the machine runs Ruby. The work is fixed and runs in a Ruby of its own, so that nothing the
    # profiled code does, loads or patches can slow it and so excuse itself.
    module Calibration
      YARDSTICK = File.expand_path("yardstick.rb", __dir__)
      CLEAN = { "RUBYOPT" => nil, "RUBYLIB" => nil, "RUBY_YJIT_ENABLE" => nil, "RUBY_ZJIT_ENABLE" => nil }.freeze

      # The block's result, and the median CPU milliseconds of the rounds of work done before and after it.
      def self.around
        before = rounds
        result = yield
        all = (before + rounds).sort
        [result, all.fetch(all.size / 2)]
      end

      def self.rounds
        output = IO.popen(CLEAN, [RbConfig.ruby, "--disable-gems", YARDSTICK], &:read)
        raise Error, "the calibration failed (#{Process.last_status})" unless Process.last_status.success?

        output.split.map { Float(_1) }
      end
      private_class_method :rounds
    end
  end
end
