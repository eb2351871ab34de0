# frozen_string_literal: true

require_relative "../middleware"

module Pf2
  module Integrations
    # Puts the middleware first in a Rails app's stack.
    class Railtie < ::Rails::Railtie
      initializer("pf2.middleware") { |app| app.middleware.unshift(Middleware) }
    end
  end
end
