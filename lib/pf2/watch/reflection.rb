# frozen_string_literal: true

module Pf2
  class Watch
    # Asks about a class with Ruby's own methods, which the class may have replaced, and which may be watched.
    module Reflection
      VISIBILITIES = %i[public protected private].freeze

      class << self
        def ask(mod, question, *arguments) = Module.instance_method(question).bind_call(mod, *arguments)
        def singleton(mod) = Kernel.instance_method(:singleton_class).bind_call(mod)
        def name(mod) = text(ask(mod, :name) || "(anonymous)").gsub(/#<\w+:0x\h+>/, "(anonymous)")
        def text(name) = name.to_s.encode(Encoding::UTF_8, invalid: :replace, undef: :replace)

        def method_label(owner, method)
          attached = owner.attached_object if ask(owner, :singleton_class?)
          attached.is_a?(Module) ? "#{name(attached)}.#{text(method)}" : "#{name(owner)}##{text(method)}"
        end

        def method_names(owner) = VISIBILITIES.flat_map { ask(owner, :"#{_1}_instance_methods", false) }

        def visibility(owner, method)
          VISIBILITIES.find { ask(owner, :"#{_1}_method_defined?", method, false) }
        end

        # The owner's own definition, behind any that are prepended.
        def own_method(owner, name)
          method = ask(owner, :instance_method, name)
          method = method.super_method until method.nil? || method.owner.equal?(owner)
          method
        rescue NameError
          nil
        end
      end
    end
  end
end
