# frozen_string_literal: true

require "test_helper"
require "support/installing"

class PrecompiledGemTest < Pf2::TestCase
  include Installing

  (Setup.folders("rubies") + Setup.folders("other-rubies")).each do |prefix|
    define_method("test_installs_without_a_compiler_and_profiles_on_#{File.basename(prefix)}") do
      outside!(*gem_install("#{prefix}/bin/ruby", PRECOMPILED_GEM), env: { "PATH" => dir })

      assert_profiles_the_job(ruby: ["#{prefix}/bin/ruby"])
    end
  end

  def test_profiles_on_the_oldest_glibc_that_it_states
    libraries = "#{Setup.folders("sysroot").first}/lib64"
    ruby = ["#{libraries}/ld-linux-x86-64.so.2", "--library-path", libraries, Setup.rubies.values.first]
    outside!(*gem_install(ruby.last, PRECOMPILED_GEM))
    stated = 'print Gem::Specification.find_by_name("pf2").metadata["oldest_glibc"]'
    running = 'print File.read("/proc/self/maps")[/libc-([\d.]+)\.so/, 1]'

    assert_equal outside!(*ruby, "-e", stated).out, outside!(*ruby, "-e", running).out
    assert_profiles_the_job(ruby:)
  end
end
