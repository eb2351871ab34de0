# frozen_string_literal: true

require_relative "lib/pf2/version"

Gem::Specification.new do |spec|
  spec.name = "pf2"
  spec.version = Pf2::VERSION
  spec.summary = "A sampling profiler for CRuby"
  spec.description = "Shows where a Ruby program's time goes, in milliseconds: Ruby and native frames in one stack, " \
                     "waits for I/O and the GVL, and garbage collection. Writes Firefox Profiler files."
  spec.authors = ["the pf2 authors"]
  spec.license = "MIT"
  spec.required_ruby_version = ">= 3.3"
  spec.metadata["rubygems_mfa_required"] = "true"

  spec.files = Dir.glob(%w[
                          *.md LICENSE docs/*.md exe/* lib/**/* sig/**/*.rbs
                          Cargo.{toml,lock} crates/**/* ext/**/*.{rs,rb,h,toml}
                        ], base: __dir__).grep_v(/\.so\z/).select { File.file?(File.join(__dir__, _1)) }
  spec.bindir = "exe"
  spec.executables = ["pf2"]
  spec.extensions = ["ext/pf2/extconf.rb"]
end
