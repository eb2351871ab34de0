# frozen_string_literal: true

require_relative "lifecycle"
require_relative "reflection"

module Pf2
  class Watch
    # Tells watches of new methods and constants. A TracePoint on C calls could too, but it would slow all code down.
    module Definitions
      # Prepended to a watched class's singleton class.
      module MethodHooks
        private

        def method_added(name)
          Lifecycle.tell(:method_defined, self, self, name)
          super
        end

        def singleton_method_added(name)
          Lifecycle.tell(:method_defined, self, Reflection.singleton(self), name)
          super
        end
      end

      # Prepended to Module. Unlike a TracePoint on `class`, this also sees `Point = Struct.new(:x, :y)`.
      module ConstantHook
        private

        def const_added(name)
          Lifecycle.tell(:constant_defined, name)
          super
        end
      end

      def self.follow_methods(mod)
        singleton = Reflection.singleton(mod)
        singleton.prepend(MethodHooks) unless singleton.frozen?
      end

      def self.follow_constants = Module.prepend(ConstantHook)
    end
  end
end
