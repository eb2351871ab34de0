# frozen_string_literal: true

require "net/http"

# Runs servers on loopback for the length of a test.
module Servers
  PF2 = [RbConfig.ruby, "#{Programs::ROOT}/exe/pf2"].freeze
  BLOG = "#{Programs::ROOT}/examples/blog".freeze
  PUMA_URL = %r{Listening on (http://127\.0\.0\.1:\d+)}

  # A running command, with its output in one file.
  class Server
    def initialize(command, env:, chdir:, log:)
      @log = log
      env = { "RUBYLIB" => ["#{Programs::ROOT}/lib", *ENV.fetch("RUBYLIB", nil)].join(":") }.merge(env)
      @waiter = Process.detach(spawn(env, *command, in: File::NULL, %i[out err] => log, chdir:, pgroup: true))
    end

    def pid = @waiter.pid
    def running? = @waiter.alive?
    def output = File.read(@log, encoding: "UTF-8")

    # The pattern's first group, or else all that it matches, once the output has it.
    def await(pattern)
      match = Servers.eventually(-> { "no #{pattern.inspect} in:\n#{output}" }) do
        ended = !running?
        pattern.match(output) or (raise Minitest::Assertion, "the command ended:\n#{output}" if ended)
      end
      match[1] || match[0]
    end

    # Returns the exit status.
    def stop(signal = :TERM)
      Process.kill(signal, pid)
      @waiter.join(60)&.value or raise Minitest::Assertion, "still running after SIG#{signal}:\n#{output}"
    end

    def kill_group
      Process.kill(:KILL, -pid)
    rescue Errno::ESRCH
      nil
    end
  end

  module_function

  def eventually(message = -> { "the condition never held" })
    2400.times do
      result = yield
      return result if result

      sleep 0.05
    end
    raise Minitest::Assertion, message.call
  end

  def get(url, headers = {}) = Net::HTTP.get_response(URI(url), headers)

  public

  def start_server(*command, env: {}, chdir: dir)
    @servers ||= []
    Server.new(command, env: { "TMPDIR" => dir, **env }, chdir:, log: "#{dir}/server-#{@servers.size}.log")
          .tap { @servers << _1 }
  end

  # Starts a command in the example app, with a database of its own.
  def start_blog(*command, env: {})
    start_server(*command, chdir: BLOG, env: { "PORT" => "0", "BLOG_DATABASE" => "#{dir}/blog.sqlite3", **env })
  end

  def spans(profile, name) = profile.markers.select { _1.name == name }

  def teardown
    @servers&.each(&:kill_group)
    super
  end
end
