# frozen_string_literal: true

require "rbconfig"
require "shellwords"

module Pf2
  # How the extension is compiled, by `gem install` and by `rake compile` alike.
  module Toolchain
    LIBRARY_FOLDERS = "/usr/{,local/}{,llvm*/}lib*/{,*/,*/lib*/}"
    RUST_VERSION = File.read("#{__dir__}/../../Cargo.toml")[/^rust-version = "(.+)"/, 1]

    class << self
      # Ends the process, saying what to install, unless everything is there.
      def check
        missing = {
          "Rust #{RUST_VERSION} or later, with cargo on PATH: https://rustup.rs" => program?("cargo"),
          "a C compiler, as the linker: apt install gcc, or dnf install gcc" => program?("cc"),
          "libclang: apt install libclang-dev, or dnf install clang-devel, or set LIBCLANG_PATH" => libclang?,
          "Ruby's headers: apt install ruby-dev, or dnf install ruby-devel" => headers?
        }.reject { |_, present| present }.keys
        abort ["To compile pf2, install", *missing].join("\n  - ") if missing.any?
      end

      def environment(ruby = RbConfig.ruby)
        {
          "RUBY" => ruby,
          "BINDGEN_EXTRA_CLANG_ARGS" => [*ENV.fetch("BINDGEN_EXTRA_CLANG_ARGS", nil), fallback_headers].join(" "),
          # Lets rb-sys build for a Ruby that is newer than it is.
          "RB_SYS_STABLE_API_COMPILED_FALLBACK" => "1"
        }
      end

      # The library stays mapped for good, since its signal handler and its VM hooks are never removed.
      def command(*cargo_options)
        ["cargo", "rustc", "--locked", "--release", "-p", "pf2", *cargo_options, "--", "-Clink-arg=-Wl,-z,nodelete"]
      end

      def libclang?
        folders = [LIBRARY_FOLDERS, *ENV.fetch("LD_LIBRARY_PATH", "").split(":")]
        ENV.key?("LIBCLANG_PATH") || folders.any? { Dir.glob("#{_1}/libclang{,-[0-9]*}.so*").any? }
      end

      private

      def program?(name) = ENV.fetch("PATH", "").split(":").any? { File.executable?(File.join(_1, name)) }
      def headers? = File.exist?("#{RbConfig::CONFIG["rubyhdrdir"]}/ruby.h")
      def fallback_headers = ["-idirafter", "#{__dir__}/include"].shelljoin
    end
  end
end
