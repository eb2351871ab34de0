# frozen_string_literal: true

require "rake"
require_relative "../../ext/pf2/toolchain"

# The release build of the extension for one Ruby. All Rubies share one Cargo target folder, in which a change of Ruby
# rebuilds rb-sys, magnus and the extension's own crate. Each result is kept, so that going back rebuilds nothing.
class ExtensionBuild
  include Rake::DSL

  TARGET = ENV.fetch("CARGO_TARGET_DIR", "target")
  SOURCES = Rake::FileList["Cargo.{toml,lock}", "{crates,ext}/*/{*.{rb,rs,toml},src/**/*}", __FILE__]

  # With a sysroot, the library is linked against that older glibc and not this machine's.
  def initialize(ruby, version, sysroot: ENV.fetch("PF2_SYSROOT", nil))
    @ruby = ruby
    @version = version
    @sysroot = sysroot
  end

  # Builds the library if it is out of date, puts it in its place under the folder, and returns that path.
  def install_in(folder)
    built = "#{TARGET}/extensions/#{@version}#{"-portable" if @sysroot}.so"
    compile(built) unless uptodate?(built, SOURCES)
    copy(built, "#{folder}/lib/pf2/#{@version[/\d+\.\d+/]}/pf2.so")
  end

  private

  def compile(built)
    Pf2::Toolchain.check
    sh Pf2::Toolchain.environment(@ruby), *Pf2::Toolchain.command, *link_options, verbose: false
    copy("#{TARGET}/release/libpf2.so", built)
  end

  def link_options
    return [] unless @sysroot

    ["-Clink-arg=--sysroot=#{@sysroot}", "-Clink-arg=-B#{@sysroot}/usr/lib64", "-Lnative=#{@sysroot}/usr/lib64"]
  end

  # Writing over a library crashes the processes that have it loaded, and removing it fails those that are starting.
  def copy(source, destination)
    FileUtils.mkdir_p(File.dirname(destination))
    FileUtils.cp(source, "#{destination}.#{Process.pid}")
    File.rename("#{destination}.#{Process.pid}", destination)
    destination
  end
end
