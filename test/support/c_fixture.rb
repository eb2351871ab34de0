# frozen_string_literal: true

require "fileutils"
require "open3"
require "rbconfig"
require "tmpdir"

# Compiles C sources into shared objects, each once per test run. They may use Ruby's C API.
module CFixture
  FOLDER = Dir.mktmpdir("pf2-fixtures-")
  HEADERS = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").map { "-I#{_1}" }.freeze
  @built = {}
  Minitest.after_run { FileUtils.remove_entry(FOLDER) }

  # The path of NAME.so, for NAME.c built with these flags.
  def self.build(source, *flags)
    @built[[source, flags]] ||= File.join(Dir.mktmpdir(nil, FOLDER), "#{File.basename(source, ".*")}.so").tap do |path|
      run("cc", "-shared", "-fPIC", "-O2", "-g", *HEADERS, source, *flags, "-o", path)
    end
  end

  def self.run(*command)
    output, status = Open3.capture2e(*command)
    raise "#{command.join(" ")} failed:\n#{output}" unless status.success?
  end
end
