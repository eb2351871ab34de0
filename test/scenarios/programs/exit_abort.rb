# frozen_string_literal: true

# abort in a child interpreter with busy and sleeping threads; checks how the child ended.
require_relative "../prelude"

if ARGV[0] == "child"
  2.times do
    Thread.new do
      loop do
        fib(16)
        Thread.pass
      end
    end
  end
  Thread.new { sleep }
  repeat_for(0.15) do
    fib(16)
    Thread.pass
  end
  abort "giving up"
end
3.times do
  output = IO.popen([RbConfig.ruby, __FILE__, "child"], err: %i[child out], &:read)
  check Process.last_status.exitstatus == 1, "#{Process.last_status.inspect} #{output[0, 300].inspect}"
  check output == "giving up\n", "unexpected output #{output[0, 300].inspect}"
end
puts "ok"
