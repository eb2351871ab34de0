# frozen_string_literal: true

# Writes a Makefile that calls cargo. mkmf and RubyGems' Cargo builder both want the compiler that built this Ruby,
# which is often not on the machine.

require_relative "../../lib/pf2/platform"
require_relative "toolchain"

if Pf2::Platform.obstacle
  File.write("Makefile", "all install clean:\n")
  exit
end

Pf2::Toolchain.check
settings = Pf2::Toolchain.environment.map { |name, value| "#{name}=#{value}" }
build = ["env", *settings, *Pf2::Toolchain.command("--manifest-path", "#{__dir__}/Cargo.toml")]

File.write("Makefile", <<~MAKE)
  export CARGO_TARGET_DIR ?= target
  LIBRARY = $(DESTDIR)$(sitearchdir)/#{Pf2::Platform.extension}

  all:
  \t+#{build.shelljoin.gsub("$", "$$")}

  install:
  \tinstall -D "$(CARGO_TARGET_DIR)/release/libpf2.so" "$(LIBRARY)"

  clean:
  \trm -rf target
MAKE
