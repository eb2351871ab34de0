# frozen_string_literal: true

# RuboCop: 5 files for each unit of size

require "rubocop"

files = Dir[File.expand_path("../../lib/**/*.rb", __dir__)].first(5 * Integer(ARGV.first))
RuboCop::CLI.new.run(["--cache", "false", *files]) < RuboCop::CLI::STATUS_ERROR or abort "RuboCop failed"
