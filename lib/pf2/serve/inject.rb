# frozen_string_literal: true

# `pf2 serve` has each Ruby process load this file, after pf2/auto.
if defined?(Pf2::Auto) && Pf2::Auto.session && ENV.key?("PF2_SERVE_ROSTER")
  require_relative "agent"
  Pf2::Serve::Agent.new(ENV.fetch("PF2_SERVE_ROSTER")).start
end
