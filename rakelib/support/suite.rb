# frozen_string_literal: true

require "rake"
require "shellwords"

# Runs minitest files in one new Ruby. TESTOPTS holds options for minitest, such as --name=/fork/.
module Suite
  extend Rake::FileUtilsExt

  # The tests of the built gems take minutes, and run only when they are named.
  def self.files_in(path)
    return Dir["test/**/*_test.rb"].grep_v(%r{\Atest/packaging/}) if File.identical?(path, "test")

    File.directory?(path) ? Dir["#{path}/**/*_test.rb"] : [path]
  end

  def self.run(paths, env: {}, flags: [], options: [], ruby: RbConfig.ruby)
    files = paths.flat_map { files_in(_1) }
    abort "There are no tests in #{paths.join(" ")}" if files.empty?
    script = "ARGV.shift(#{files.size}).each { require File.expand_path(_1) }"
    options += ENV.fetch("TESTOPTS", "").shellsplit
    sh(env, ruby, "-Ilib", "-Itest", *flags, "-e", script, *files, *options, verbose: false) do |ok, status|
      abort "The tests failed on #{ruby} (#{status})" unless ok
    end
  end
end
