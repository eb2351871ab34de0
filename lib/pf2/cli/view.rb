# frozen_string_literal: true

require "shellwords"
require "stringio"

module Pf2
  module CLI
    # Serves the offline page and the profile on loopback, or writes the page to a file.
    class View < Command
      USAGE = "[options] FILE..."
      EXAMPLES = [
        "pf2 view app.json.gz",
        "pf2 view --sources -o app.html app.json.gz",
        "pf2 view --no-open -p 8000 app.json.gz"
      ].freeze
      PROFILE_PATH = "profile.json"

      def initialize(name)
        super
        @sources = false
        @opens = true
        @port = 0
      end

      private

      def define_options(parser)
        parser.on("-o", "--out FILE", "Write the page to FILE (- for stdout) and exit") { @out = _1 }
        parser.on("--sources", "Embed the source text around sampled lines") { @sources = true }
        parser.on("-p", "--port PORT", OptionParser::DecimalInteger, "Port on 127.0.0.1 (default: any)") { @port = _1 }
        parser.on("--no-open", "Print the links without starting a browser") { @opens = false }
      end

      def call(paths)
        refuse_to_replace(paths, @out) if @out
        profile = load_profile(*paths)
        page = progress("Drawing") { Page.render(profile, sources: @sources) }
        @out ? save(page) : serve(page, profile)
        0
      end

      def save(page) = @out == "-" ? $stdout.write(page) : File.binwrite(@out, page)

      def serve(page, profile)
        require_relative "../web/server"
        server = Web::Server.new(port: @port)
        server.get("") { Web::Response.html(page) }
        server.get(PROFILE_PATH) { Web::Response.download(json(profile), name: PROFILE_PATH) }
        announce(server, @opens && open_browser(server.url))
        server.run
      rescue Interrupt
        puts if $stdout.tty?
      ensure
        server&.close
      end

      def json(profile) = @json ||= StringIO.new.tap { profile.write(_1) }.string

      def announce(server, opened)
        puts "Viewer:           #{server.url}", "Firefox Profiler: #{server.firefox_profiler_url(PROFILE_PATH)}", ""
        unless opened
          puts "From another machine, forward the port (ssh -L #{server.port}:127.0.0.1:#{server.port} HOST), " \
               "or save the page with -o FILE.html."
        end
        puts "Press Ctrl-C to stop."
        $stdout.flush
      end

      # In a group of its own, the browser outlives Ctrl-C.
      def open_browser(url)
        program, *arguments = browser
        return false unless program

        quiet = { in: File::NULL, out: File::NULL, err: File::NULL }
        Process.detach(Process.spawn([program, program], *arguments, url, pgroup: true, **quiet))
        true
      rescue SystemCallError, ArgumentError => e
        Notice.say("could not start a browser: #{e.message}")
        false
      end

      def browser
        chosen = ENV.fetch("BROWSER", "").shellsplit
        return chosen unless chosen.empty?

        %w[DISPLAY WAYLAND_DISPLAY].all? { ENV.fetch(_1, "").empty? } ? [] : ["xdg-open"]
      end
    end
  end
end
