# frozen_string_literal: true

module Pf2
  VERSION = "1.0.0"
end
