# frozen_string_literal: true

require_relative "support/extension_build"

desc "Compile the extension for this Ruby"
task :compile do
  ExtensionBuild.new(RbConfig.ruby, RUBY_VERSION).install_in(".")
end
