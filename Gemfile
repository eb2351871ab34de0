# frozen_string_literal: true

source "https://rubygems.org"

gemspec

# These come with Ruby. bin/setup provides the gems that the integration tests and the linter need.
gem "minitest"
gem "rake"
gem "rbs"
