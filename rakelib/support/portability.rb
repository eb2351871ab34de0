# frozen_string_literal: true

# What a library must be like to go in the precompiled gem, read from its ELF tables.
class Portability
  OLDEST_GLIBC = "2.17"
  SYSTEM_LIBRARY = /\A(libc|libdl|libgcc_s|libm|libpthread|librt|libutil|ld-linux-x86-64)\.so\.\d\z/
  RUBY_SYMBOL = /\A(rb|ruby|st|onig)_/

  def initialize(library)
    @tables = IO.popen({ "LC_ALL" => "C" }, %W[readelf --wide --dynamic --dyn-syms --notes #{library}], &:read)
  end

  def faults
    [
      *@tables.scan(/\(NEEDED\).*\[(.+)\]/).flatten.grep_v(SYSTEM_LIBRARY).map { "links to #{_1}" },
      *@tables.scan(/\(R(?:UN)?PATH\).*\[(.+)\]/).flatten.map { "searches #{_1} for libraries" },
      *imports.reject { available?(_1) }.map { "needs #{_1}, which glibc #{OLDEST_GLIBC} lacks" },
      *("can be unloaded" unless @tables.match?(/\(FLAGS_1\).*NODELETE/)),
      *("has no USDT probes" unless @tables.include?("Provider: pf2"))
    ]
  end

  private

  def imports = @tables.scan(/GLOBAL\s+DEFAULT\s+UND (\S+)/).flatten

  # The linker leaves a symbol that it could not find without a version, as it does Ruby's own.
  def available?(symbol)
    glibc = symbol[/@GLIBC_([\d.]+)/, 1]
    return Gem::Version.new(glibc) <= Gem::Version.new(OLDEST_GLIBC) if glibc

    symbol.include?("@GCC_") || symbol.match?(RUBY_SYMBOL)
  end
end
