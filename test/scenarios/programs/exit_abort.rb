# frozen_string_literal: true

# abort in a child interpreter with busy and sleeping threads; checks how the child ended.
require_relative "../prelude"

each_failed_run(-> { abort "giving up" }) do |output|
  check output == "giving up\n", "unexpected output #{output[0, 300].inspect}"
end
puts "ok"
