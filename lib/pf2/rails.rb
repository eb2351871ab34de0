# frozen_string_literal: true

# `require "pf2"` loads this file when Rails is loaded already, as it is for the gems of a Gemfile.
require_relative "integrations"
