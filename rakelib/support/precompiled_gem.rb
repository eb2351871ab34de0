# frozen_string_literal: true

require "json"
require "rubygems/package"
require "tmpdir"
require_relative "extension_build"
require_relative "portability"
require_relative "setup"

# The gem that holds an x86_64 Linux library for each supported Ruby, and no Rust source.
class PrecompiledGem
  NOTICES = "THIRD-PARTY-LICENSES"

  def initialize(source_spec)
    @source_spec = source_spec
    @rubies = Setup.rubies
  end

  # Builds each Ruby's library, and returns their paths under the folder.
  def compile_into(folder)
    sysroot = Setup.folders("sysroot").first
    @rubies.map { |version, ruby| ExtensionBuild.new(ruby, version, sysroot:).install_in(folder) }
  end

  def write_in(folder)
    Dir.mktmpdir do |stage|
      gather(stage)
      compile_into(stage).each { check(_1) }
      spec = spec_for(stage)
      destination = File.expand_path(spec.file_name, folder)
      Dir.chdir(stage) { Gem::Package.build(spec, false, false, destination) }
    end
  end

  private

  def gather(stage)
    @source_spec.files.grep_v(%r{\A(Cargo\.|crates/|ext/)}).each do |file|
      FileUtils.mkdir_p(File.dirname("#{stage}/#{file}"))
      FileUtils.cp(file, "#{stage}/#{file}", preserve: true)
    end
    File.write("#{stage}/#{NOTICES}", linked_crates.map { notice(_1) }.join("\n"))
  end

  def check(library)
    faults = Portability.new(library).faults
    abort ["#{library[%r{lib/pf2/.*}]} is not fit to ship: it", *faults].join("\n  - ") if faults.any?
  end

  def spec_for(stage)
    major, minor = Gem::Version.new(@rubies.keys.last).segments
    @source_spec.dup.tap do |spec|
      spec.platform = "x86_64-linux"
      spec.extensions = []
      spec.files = Dir.glob("**/*", base: stage).select { File.file?("#{stage}/#{_1}") }
      # A later Ruby gets the source gem.
      spec.required_ruby_version = [*spec.required_ruby_version.as_list, "< #{major}.#{minor + 1}.dev"]
      spec.metadata = spec.metadata.merge("oldest_glibc" => Portability::OLDEST_GLIBC)
    end
  end

  def linked_crates
    linked = cargo("tree", "-p", "pf2", "--edges", "normal,no-proc-macro", "--prefix", "none")
    metadata = cargo("metadata", "--format-version", "1", "--filter-platform", "x86_64-unknown-linux-gnu")
    JSON.parse(metadata)["packages"].select { _1["source"] && linked.include?("#{_1["name"]} v#{_1["version"]}") }
  end

  def notice(crate)
    folder = File.dirname(crate["manifest_path"])
    texts = Dir["#{folder}/{LICENSE,COPYING,NOTICE}*"].select { File.file?(_1) }.map { File.binread(_1) }
    ["== #{crate["name"]} #{crate["version"]} (#{crate["license"]})", *texts].join("\n\n")
  end

  def cargo(*arguments)
    IO.popen(["cargo", "--locked", *arguments], &:read).tap { abort "cargo failed" unless $CHILD_STATUS.success? }
  end
end
