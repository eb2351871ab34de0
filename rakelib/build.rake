# frozen_string_literal: true

require_relative "support/precompiled_gem"

desc "Build the source gem and the precompiled gem in pkg/"
task build: %w[build:source build:precompiled]

directory "pkg"

namespace :build do
  spec = Gem::Specification.load("pf2.gemspec")

  desc "Build the source gem"
  task(source: "pkg") { Gem::Package.build(spec, false, false, "pkg/#{spec.file_name}") }

  desc "Build the precompiled x86_64-linux gem"
  task(precompiled: "pkg") { PrecompiledGem.new(spec).write_in("pkg") }
end

namespace :compile do
  desc "Compile the extension for every supported Ruby, as the precompiled gem has it"
  task(:all) { PrecompiledGem.new(Gem::Specification.load("pf2.gemspec")).compile_into(".") }
end
