# frozen_string_literal: true

require_relative "reflection"

module Pf2
  class Watch
    # Names of classes that may not exist yet. Looking for them never triggers an autoload.
    class ClassNames
      NAME = /\A(::)?[[:upper:]][[:word:]]*(::[[:upper:]][[:word:]]*)*\z/

      def initialize(names)
        @paths = names.to_h { [_1, parse(_1)] }
        @found = {}
      end

      def mention?(constant) = @paths.each_value.any? { _1.include?(constant) }
      def missing = @paths.keys - @found.keys

      # The classes and modules that the names stand for now.
      def resolve
        @paths.filter_map do |name, path|
          path.reduce(Object) { |scope, constant| scope && loaded_module(scope, constant) }&.tap { @found[name] = true }
        end
      end

      private

      def parse(name)
        unless name.is_a?(String) && name.scrub.match?(NAME)
          raise ArgumentError, "cannot watch #{name.inspect}: expected a class or module, or a name such as Shop::Cart"
        end

        name.delete_prefix("::").split("::").map(&:to_sym)
      end

      def loaded_module(scope, constant)
        return if Reflection.ask(scope, :autoload?, constant, false)
        return unless Reflection.ask(scope, :const_defined?, constant, false)

        Reflection.ask(scope, :const_get, constant, false).then { _1 if _1 in Module }
      end
    end
  end
end
