# frozen_string_literal: true

require_relative "pf2/version"
require_relative "pf2/extension"

# A sampling profiler for CRuby.
module Pf2
end
