# frozen_string_literal: true

require "English"

# Asks bin/setup for tools.
module Setup
  # The folders of what it provides under this name.
  def self.folders(name)
    folders = IO.popen([File.expand_path("../../bin/setup", __dir__), name]) { _1.readlines(chomp: true) }
    abort "bin/setup #{name} failed" unless $CHILD_STATUS.success?
    folders
  end

  # The path of each supported Ruby, by its version.
  def self.rubies = folders("rubies").to_h { [_1[/[\d.]+\z/], "#{_1}/bin/ruby"] }
end
