# frozen_string_literal: true

require "webrick"
require "zlib"

# Stands in for Pyroscope's POST /ingest on loopback, and refuses what its documentation and source say it refuses.
class Pyroscope
  Upload = Data.define(:app, :tags, :from, :to, :tenant, :pprof)
  MAX_PROFILE_BYTES = 4 * 1024 * 1024

  # `script` holds the statuses of the first replies; :stall never replies.
  attr_reader :uploads, :attempts

  def initialize(login: nil, script: [], **webrick)
    @login = login
    @script = script.dup
    @uploads = []
    @attempts = []
    @closing = Queue.new
    @server = WEBrick::HTTPServer.new(BindAddress: "127.0.0.1", Port: 0, Logger: WEBrick::Log.new([]), AccessLog: [],
                                      **webrick)
    @server.mount_proc("/ingest") { |request, response| response.status, response.body = answer(request) }
    @thread = Thread.new { @server.start }
    Thread.pass until @server.status == :Running
  end

  def url = "#{@server[:SSLEnable] ? "https" : "http"}://127.0.0.1:#{@server[:Port]}"

  def close
    @closing.close
    @server.shutdown
    @thread.join
  end

  private

  def answer(request)
    @attempts << Process.clock_gettime(Process::CLOCK_MONOTONIC)
    scripted = @script.shift
    @closing.pop if scripted == :stall
    login = request["authorization"].to_s.delete_prefix("Basic ").unpack1("m")
    return [scripted, "as scripted"] if scripted.is_a?(Integer)
    return [401, "wrong login #{login} in #{request["authorization"]}"] if @login && login != @login

    @uploads << ingest(request)
    [200, ""]
  rescue KeyError, ArgumentError, Zlib::Error => e
    [400, e.message]
  end

  def ingest(request)
    query = URI.decode_www_form(request.query_string).to_h
    raise ArgumentError, "not a POST of pprof" unless request.request_method == "POST" && query["format"] == "pprof"
    raise ArgumentError, "profile too large" if Zlib.gunzip(request.body).bytesize > MAX_PROFILE_BYTES

    Upload.new(*series(query.fetch("name")), *query.fetch_values("from", "until").map { Integer(_1) },
               request["x-scope-orgid"], request.body)
  end

  def series(name)
    app, tags = name.match(%r{\A([\w./-]+)(?:\{([^\}]*)\})?\z})&.captures
    tags = tags.to_s.split(",").to_h { _1.split("=", 2) }
    raise ArgumentError, "invalid name #{name}" unless app && tags.keys.all?(/\A[\w.]+\z/)

    [app, tags]
  end
end
