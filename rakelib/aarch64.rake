# frozen_string_literal: true

require_relative "../ext/pf2/toolchain"
require_relative "support/setup"
require_relative "support/suite"

namespace :aarch64 do
  stage = "tmp/aarch64"
  target = %w[--target aarch64-unknown-linux-gnu --target-dir target/aarch64]
  # docs/development.md says why each cannot pass.
  left_out = "/blocks_with_the_gvl|forbids_reading_memory|same_addresses|stripped_libruby|frame_pointers_alone/"
  tools = nil
  ruby = -> { "#{tools.last}/bin/ruby" }
  environment = lambda do
    Pf2::Toolchain.environment(ruby.call).merge(
      "PATH" => "#{tools.first}/bin:#{ENV.fetch("PATH")}",
      "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER" => "aarch64-linux-gnu-gcc",
      "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER" => "qemu-aarch64 -L /usr/aarch64-linux-gnu",
      "BINDGEN_EXTRA_CLANG_ARGS_aarch64_unknown_linux_gnu" => "--sysroot=/usr/aarch64-linux-gnu"
    )
  end

  task(:tools) { tools = Setup.folders("aarch64") }

  desc "Cross-compile the extension for Debian's arm64 Ruby 3.3, into a copy of the gem in #{stage}"
  task compile: :tools do
    sh environment.call, *Pf2::Toolchain.command(*target), verbose: false
    rm_rf stage
    mkdir_p stage
    cp_r %w[exe lib test], stage
    mkdir_p "#{stage}/lib/pf2/3.3"
    cp "target/aarch64/aarch64-unknown-linux-gnu/release/libpf2.so", "#{stage}/lib/pf2/3.3/pf2.so"
  end

  desc "Run the Ruby tests of native frames, or those in TEST, under qemu-user"
  task ruby: :compile do
    # The tests build their C fixtures with these.
    mkdir "#{stage}/bin"
    { cc: "gcc", objcopy: "objcopy", strip: "strip" }.each do |name, tool|
      ln_s "/usr/bin/aarch64-linux-gnu-#{tool}", "#{stage}/bin/#{name}"
    end
    env = { "PATH" => "#{File.expand_path(stage)}/bin:#{ENV.fetch("PATH")}", "GEM_PATH" => nil, "RUBYLIB" => nil }
    ENV["TESTOPTS"] ||= "--exclude=#{left_out}"
    Dir.chdir(stage) { Suite.run(ENV.fetch("TEST", "test/native").split, env:, ruby: ruby.call) }
  end

  desc "Run the tests of the handler's and the system's crates under qemu-user"
  task rust: :tools do
    # The cross compiler's libraries do not include LTTng.
    sh environment.call, *%w[cargo test --locked --release --no-fail-fast -p pf2-capture -p pf2-native], *target,
       "--", "--skip", "lttng", verbose: false
  end
end
