# frozen_string_literal: true

require_relative "error"
require_relative "platform"

module Pf2
  # Loads the Rust extension. Where there is none, the program still runs, and only profiling raises.
  module Extension
    class << self
      # Why nothing can be profiled in this process, or nil if the extension is loaded.
      attr_reader :obstacle

      private

      def load_library
        beside = File.expand_path("../#{Platform.extension}", __dir__.to_s)
        # Some distributions have RubyGems keep what it compiles out of the gem's own folder.
        require File.exist?(beside) ? beside : Platform.extension
        nil
      rescue LoadError => e
        "its extension for Ruby #{RUBY_VERSION} did not load (#{e.message}). Install the gem again with this Ruby"
      end
    end

    @obstacle = Platform.obstacle || load_library
  end
end

require_relative "stand_ins" if Pf2::Extension.obstacle
