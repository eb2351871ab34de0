# frozen_string_literal: true

module Pf2
  # Wraps one of Ruby's own methods in place. A prepended module would recurse for ever once other code had aliased the
  # method, as Minitest does to stub one.
  module Wrapping
    # The method of that name in `wrappers` takes its place, and reaches the original as `pf2_original_NAME`.
    def self.replace(owner, name, wrappers)
      original = owner.instance_method(name)
      original = original.super_method until original.nil? || original.owner == owner
      return if original.nil? || owner.private_method_defined?(:"pf2_original_#{name}", false)

      hidden = [:"pf2_original_#{name}", *(name if owner.private_method_defined?(name))]
      owner.define_method(hidden.first, original)
      owner.define_method(name, wrappers.instance_method(name))
      owner.send(:private, *hidden)
    end
  end
end
