# frozen_string_literal: true

require_relative "../middleware"

module Pf2
  module Integrations
    # The places where a request enters an app, and is routed.
    module RackEntries
      # Puts the middleware in front of what a config.ru builds.
      module ConfigRu
        ruby2_keywords def new_from_string(*) = Middleware.new(super)
      end

      # Tracks the requests of an app that need not come from a config.ru.
      module App
        def call(env)
          return super if !Pf2.recording? || Middleware::Request.of(env)

          Middleware::Request.new(env).track { super }
        end
      end

      # Sinatra calls this with the route chosen and its block not yet run.
      module SinatraRoute
        private

        def route_eval
          Middleware::Request.of(env)&.routed
          super
        end
      end
    end
  end
end
