# frozen_string_literal: true

# Loading about 80 C extensions (dlopen) while other threads are busy, with and without the GVL.
require_relative "../prelude"
require "zlib"

done = false
data = Random.new(1).bytes(100_000)
busy = [Thread.new do
  (fib(14)
   Thread.pass) until done
end, Thread.new { Zlib.deflate(data) until done }]
%w[date stringio strscan etc fcntl io/console objspace ripper socket digest/md5 digest/sha1 digest/sha2
   digest/rmd160 openssl pty rbconfig/sizeof].each { require _1 }
Dir[File.join(RbConfig::CONFIG["archdir"], "enc/**/*.so")].each do |path|
  require path unless path.end_with?("encdb.so", "transdb.so")
  fib(20)
end
done = true
busy.each(&:join)
check Digest::MD5.hexdigest("") == "d41d8cd98f00b204e9800998ecf8427e", "md5"
check "\u3042".encode("EUC-JP").bytes == [0xA4, 0xA2], "transcoder"
puts "ok"
