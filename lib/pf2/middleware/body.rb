# frozen_string_literal: true

module Pf2
  class Middleware
    # Stands for a response body, counting whatever the body does as part of its request.
    class Body
      # Servers choose how to send a body by which of these it has.
      OPTIONAL = %i[each call to_ary].freeze

      def initialize(body, request)
        @body = body
        @request = request
      end

      def each(&block) = block ? @request.resume { @body.each(&block) } : enum_for(:each)
      def call(stream) = @request.resume { @body.call(stream) }

      # In Rack 3 this closes the body too.
      def to_ary = finally { @body.to_ary }
      def close = finally { @body.close if @body.respond_to?(:close) }

      def respond_to?(name, include_all = false) # rubocop:disable Style/OptionalBooleanParameter
        OPTIONAL.include?(name.to_sym) ? @body.respond_to?(name, include_all) : super
      end

      def respond_to_missing?(name, _include_all) = @body.respond_to?(name)
      def method_missing(name, ...) = @body.public_send(name, ...)

      private

      def finally(&)
        @request.resume(&)
      ensure
        @request.finish
      end
    end
  end
end
