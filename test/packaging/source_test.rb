# frozen_string_literal: true

require "test_helper"
require "support/installing"

class SourceTest < Pf2::TestCase
  include Installing

  def test_the_source_gem_compiles_from_nothing_and_leaves_no_build_folder
    outside!(*gem_install(RbConfig.ruby, SOURCE_GEM))

    assert_profiles_the_job(ruby: [RbConfig.ruby])
    assert_empty Dir.glob("**/target", base: home)
  end

  def test_bundler_installs_from_a_git_url
    File.write("#{dir}/Gemfile", %(gem "pf2", git: "file://#{repository}"\n))
    bundle = [RbConfig.ruby, Gem.bin_path("bundler", "bundle")]
    FileUtils.mkdir("#{dir}/.bundle")
    File.write("#{dir}/.bundle/config", "BUNDLE_PATH: vendor\n")
    outside!(*bundle, "install", env: { "CARGO_TARGET_DIR" => compiled_dependencies })

    assert_profiles_the_job(ruby: [*bundle, "exec", RbConfig.ruby], pf2: [*bundle, "exec", "pf2"])
  end

  def test_a_missing_rust_is_named_before_anything_is_compiled
    result = outside(*gem_install(RbConfig.ruby, SOURCE_GEM), env: { "PATH" => dir })

    refute_predicate result.status, :success?
    assert_match(/To compile pf2, install\n  - Rust [\d.]+ or later/, result.out + result.err)
  end

  def test_where_nothing_can_be_sampled_it_installs_with_only_make
    File.write("#{dir}/macos.rb", 'Object.send(:remove_const, :RUBY_PLATFORM); RUBY_PLATFORM = "arm64-darwin24"')
    FileUtils.ln_s(outside!("sh", "-c", "command -v make").out.chomp, dir)
    env = { "PATH" => dir, "RUBYOPT" => "-r#{dir}/macos.rb" }
    outside!(*gem_install(RbConfig.ruby, SOURCE_GEM), env:)

    assert_equal "ran", outside!(RbConfig.ruby, "-rpf2", "-e", 'Pf2.span("work") { print "ran" }', env:).out
  end

  private

  # The checkout as it stands, committed or not.
  def repository
    git = ["git", "--git-dir=#{dir}/pf2.git", "--work-tree=#{ROOT}", "-c", "user.name=test", "-c", "user.email=test"]
    outside!("git", "init", "--bare", "#{dir}/pf2.git")
    outside!(*git, "add", "--all")
    outside!(*git, "commit", "--message=Add pf2")
    "#{dir}/pf2.git"
  end

  # A copy, so that the checkout's own build never takes this one's results for its own.
  def compiled_dependencies
    FileUtils.mkdir("#{dir}/target")
    outside!("cp", "-a", File.expand_path("#{ENV.fetch("CARGO_TARGET_DIR", "target")}/release", ROOT), "target")
    "#{dir}/target"
  end
end
