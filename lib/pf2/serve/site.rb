# frozen_string_literal: true

require "json"
require "stringio"
require_relative "../web/server"

module Pf2
  module Serve
    # The routes of `pf2 serve`. A profile is the live one, unless `request=PID-ID` or `recording=ID` names another.
    class Site
      FILES = { "" => %w[index.html html], "live.js" => %w[live.js javascript], "live.css" => %w[live.css css] }.freeze
      EXTENSIONS = {
        firefox: "json.gz", pprof: "pb.gz", speedscope: "speedscope.json", collapsed: "folded", html: "html",
        text: "txt"
      }.freeze
      SLOW_REQUESTS = 30

      def initialize(library, program:, history:)
        @library = library
        @program = program
        @history = history
      end

      def mount(server)
        FILES.each { |path, (name, type)| server.get(path) { file(name, type) } }
        server.get("status") { json(status) }
        server.get("view") { Web::Response.html(Page.render(profile(_1.params))) }
        server.get("profile") { Web::Response.new(export(_1.params, :firefox), type: "application/json") }
        server.get("download") { download(_1.params) }
        server.post("record") { json(id: record(_1.params["seconds"]).id) }
      end

      private

      def refuse(status, message) = raise(Web::Refusal.new(status, message))
      def json(value) = Web::Response.new(JSON.generate(value), type: "application/json")

      def file(name, type)
        Web::Response.new(File.binread("#{__dir__}/page/#{name}"), type: "text/#{type}; charset=utf-8")
      end

      def status
        {
          program: @program, history: @history, requests: @library.slowest_requests(SLOW_REQUESTS),
          ended: @library.ended?, processes: @library.process_count,
          recordings: @library.recordings.map { _1.to_h.except(:profile).merge(ready: !_1.profile.nil?) }
        }
      end

      def profile(params)
        if (request = params["request"])
          pid, _, id = request.partition("-")
          @library.request(pid[0, 9].to_i, id[0, 18].to_i) or refuse(404, "That request is no longer in the history.")
        elsif (id = params["recording"])
          @library.recording(id.to_i) or refuse(404, "That recording has not ended, or is no longer kept.")
        else
          @library.live or refuse(404, "No Ruby process has reported a profile.")
        end
      end

      def export(params, format) = StringIO.new(String.new).tap { profile(params).write(_1, format:) }.string

      def download(params)
        format = params.fetch("format", "firefox").to_sym
        extension = EXTENSIONS.fetch(format) { refuse(400, "The formats are #{EXTENSIONS.keys.join(", ")}.") }
        name = ["pf2", @program, *params.slice("request", "recording").first, Time.now.strftime("%Y%m%d-%H%M%S")]
        Web::Response.download(export(params, format), name: "#{name.join("-")}.#{extension}")
      end

      def record(text)
        seconds = Float(text.to_s, exception: false) || 0.0
        refuse(400, "Record for 0.1 to #{@history} seconds.") unless seconds.between?(0.1, @history)
        refuse(409, "The program has ended.") if @library.ended?
        refuse(409, "A recording is under way.") unless @library.recordings.all?(&:profile)
        @library.record(seconds)
      end
    end
  end
end
