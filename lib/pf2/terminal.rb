# frozen_string_literal: true

module Pf2
  # How reports are to look on standard output.
  module Terminal
    def self.style = { color: color?, width: }

    def self.color? = $stdout.tty? && ENV.fetch("NO_COLOR", "").empty? && ENV["TERM"] != "dumb"

    # Nothing is cut for a pipe or a file, where whole names can be searched for.
    def self.width
      return unless $stdout.tty?

      require "io/console"
      [ENV.fetch("COLUMNS", "").to_i, $stdout.winsize.last].find(&:positive?)
    end
  end
end
