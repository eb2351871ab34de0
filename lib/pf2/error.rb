# frozen_string_literal: true

module Pf2
  # Every failure of pf2 other than a bad option, which is an ArgumentError.
  class Error < StandardError; end
end
