# frozen_string_literal: true

# `pf2 run` puts this file in RUBYOPT. Every Ruby under the command loads it, so it keeps to syntax that any Ruby
# parses, and loads nothing more into one that cannot be profiled.
spool, extensions, *files = ENV.fetch("PF2_RUN", "").b.split("\n")
library = File.join(extensions.to_s, "pf2", RUBY_VERSION[/\d+\.\d+/], "pf2.so")

if spool && RUBY_ENGINE == "ruby" && File.exist?(library)
  # The program's own `require "pf2"` must find this copy, whatever its Gemfile says.
  $LOAD_PATH.unshift(*([File.dirname(__dir__), extensions.force_encoding(__dir__.encoding)].uniq - $LOAD_PATH))
  require_relative "auto"
  files.each { |file| require file } if Pf2::Auto.session
elsif spool
  begin
    # Only the first process of each Ruby gets to make this file.
    File.open(File.join(spool, "warned-#{RUBY_ENGINE}-#{RUBY_VERSION}"), File::WRONLY | File::CREAT | File::EXCL).close
    $stderr.write("pf2: #{RUBY_ENGINE} #{RUBY_VERSION} runs unprofiled, because pf2 was not built for it\n")
  rescue SystemCallError, IOError
    nil
  end
end
