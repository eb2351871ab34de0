# frozen_string_literal: true

module Pf2
  # Where there is a sampler. Both the installer and the loader ask, so a port to another system starts here.
  module Platform
    # Why this Ruby cannot be sampled, or nil if it can.
    def self.obstacle
      if RUBY_ENGINE != "ruby"
        "it needs CRuby, and this is #{RUBY_ENGINE}"
      elsif !RUBY_PLATFORM.match?(/\A(x86_64|aarch64)-linux(-gnu)?\z/)
        "it needs Linux with glibc on x86_64 or aarch64, and this is #{RUBY_PLATFORM}"
      end
    end

    # The extension's path under lib. Each minor version of Ruby has its own ABI.
    def self.extension = "pf2/#{RUBY_VERSION[/\d+\.\d+/]}/pf2.so"
  end
end
