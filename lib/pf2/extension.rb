# frozen_string_literal: true

require_relative "error"
require_relative "#{RUBY_VERSION[/\d+\.\d+/]}/pf2"
