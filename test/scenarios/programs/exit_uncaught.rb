# frozen_string_literal: true

# An uncaught exception in a child interpreter with busy and sleeping threads; checks how the child ended.
require_relative "../prelude"

each_failed_run(-> { raise IOError, "nobody rescues this" }) do |output|
  check output.include?("nobody rescues this (IOError)"), "unexpected output #{output[0, 300].inspect}"
end
puts "ok"
