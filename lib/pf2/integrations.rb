# frozen_string_literal: true

require_relative "../pf2"
require_relative "integrations/hooks"

Pf2::Integrations::Hooks.install unless Pf2::Extension.obstacle

require_relative "integrations/variables"
