# frozen_string_literal: true

require_relative "../notice"
require_relative "reflection"

module Pf2
  class Watch
    # Tells watches of new methods and constants. A TracePoint on C calls could too, but it would slow all code down.
    module Definitions
      # Prepended to a watched class's singleton class.
      module MethodHooks
        private

        def method_added(name)
          Definitions.tell(:method_defined, self, self, name)
          super
        end

        def singleton_method_added(name)
          Definitions.tell(:method_defined, self, Reflection.singleton(self), name)
          super
        end
      end

      # Prepended to Module. Unlike a TracePoint on `class`, this also sees `Point = Struct.new(:x, :y)`.
      module ConstantHook
        private

        def const_added(name)
          Definitions.tell(:constant_defined, name)
          super
        end
      end

      @watches = []

      class << self
        def subscribe(watch) = @watches << watch
        def unsubscribe(watch) = @watches.delete(watch)

        def follow_methods(mod)
          singleton = Reflection.singleton(mod)
          singleton.prepend(MethodHooks) unless singleton.frozen?
        end

        def follow_constants = Module.prepend(ConstantHook)

        # This runs inside the program's own `def`, which must not fail, perhaps in a Ractor that cannot see the list.
        def tell(event, *details)
          @watches.dup.each { _1.__send__(event, *details) } if Ractor.current == Ractor.main
        rescue StandardError => e
          Notice.say("a watch has missed #{details.last}: #{e.message}")
        end
      end
    end
  end
end
