# frozen_string_literal: true

require_relative "session_flags"

module Pf2
  module CLI
    # `pf2 serve`
    class Serve < Command
      USAGE = "[options] -- COMMAND [ARGUMENT...]"
      EXAMPLES = [
        "pf2 serve -- bin/rails server",
        "pf2 serve -p 0 --history 30 -- bundle exec puma -w 4",
        "pf2 serve -o last.json.gz -- ruby script.rb"
      ].freeze

      PORT = 51_502
      HISTORY_SECONDS = 120

      private

      def runs_a_program? = true

      def prepare = %w[run serve/library serve/roster serve/site].each { require_relative "../#{_1}" }

      def define_options(parser)
        parser.on("-b", "--bind HOST", "The address to listen on (default: 127.0.0.1)") { @host = _1 }
        parser.on("-p", "--port PORT", "The port, or 0 for any free one (default: #{PORT})") { @port = _1 }
        parser.on("-o", "--out FILE", "Also write the history to FILE when COMMAND ends") { @out = _1 }
        SessionFlags.define(parser, @options = {})
      end

      def call(command)
        usage_error("no command given") if command.empty?
        history = @options[:history] ||= Options.from_env.fetch(:history, HISTORY_SECONDS)
        @run = Pf2::Run.new(@options, out: @out || Spool.temporary_folder)
        @server = listen
        @roster = Pf2::Serve::Roster.new
        @library = Pf2::Serve::Library.new(@run, @roster)
        Pf2::Serve::Site.new(@library, program: File.basename(command.first).scrub, history:).mount(@server)
        Child.exit_like(serve(command))
      rescue Child::NotStarted => e
        Notice.say(e.message)
        e.status
      end

      def listen
        port = @port || Options.text("PF2_SERVE_PORT") || PORT.to_s
        Web::Server.new(host: @host || Options.text("PF2_SERVE_HOST") || Web::Server::LOOPBACK,
                        port: Integer(port, 10, exception: false) || usage_error("#{port.inspect} is not a port"))
      end

      def serve(command)
        inject = File.expand_path("../serve/inject.rb", __dir__)
        status = @run.call(command, env: { "PF2_SERVE_ROSTER" => @roster.address }, requires: [inject]) { announce }
        profile = @library.finish
        @run.output.save(profile).announce if @out && profile
        profile ? linger : Notice.say("there is no profile: the command started no Ruby that kept RUBYOPT")
        status
      end

      def announce
        @server.start
        Notice.say(<<~TEXT)
          the live profile is at #{@server.url}
          In the Firefox Profiler: #{@server.firefox_profiler_url("profile")}
        TEXT
        Notice.say("other machines can reach this address, and it is not encrypted") unless @server.loopback?
      end

      # Ctrl-C ends only the command. Whoever sends TERM or HUP means pf2 too.
      def linger
        return if @run.signals.intersect?(%w[TERM HUP])

        Notice.say("the command has ended, and its profile is still being served. Press Ctrl-C to quit.")
        sleep
      rescue SignalException
        nil
      end
    end
  end
end
