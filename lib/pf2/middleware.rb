# frozen_string_literal: true

require_relative "../pf2"
require_relative "middleware/request"

module Pf2
  # Rack middleware. While any session records, it labels each request's samples with its `endpoint` and adds a span
  # for the request. Given `secret:`, a block, `every:` or `slower_than_ms:`, it also saves profiles of single requests.
  class Middleware
    autoload :Captures, "#{__dir__}/middleware/captures"
    autoload :Folder, "#{__dir__}/middleware/folder"
    autoload :Triggers, "#{__dir__}/middleware/triggers"

    # Not every builder of Rack stacks passes keywords on as keywords.
    def initialize(app, options = {}, &authorize)
      @app = app
      @captures = (Captures.new(**options, &authorize) if authorize || !options.empty?)
    end

    def call(env)
      capture = @captures&.begin(env)
      # `pf2 run` and the Railtie each put one of these in front of the app's own. The outermost tracks the request.
      outer = Request.of(env)
      return @app.call(env) unless capture || (!outer && Pf2.recording?)

      request = outer || Request.new(env)
      request.capture_with(capture) if capture
      outer ? @app.call(env) : request.track { @app.call(env) }
    end
  end
end
