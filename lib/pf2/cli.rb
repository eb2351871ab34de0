# frozen_string_literal: true

require_relative "error"
require_relative "version"
require_relative "cli/command"

module Pf2
  # The `pf2` program. A command is a subclass of Command in cli/NAME.rb, loaded when it is asked for.
  module CLI
    COMMANDS = {
      "run" => "Profile a command and every Ruby process under it",
      "serve" => "Run a command with a live profile over HTTP",
      "top" => "Show findings, time by state and the hottest frames",
      "gvl" => "Show who waited for the GVL, and whose code held it",
      "annotate" => "Show source lines with their time",
      "view" => "Open a profile in the offline viewer",
      "report" => "Merge profiles, and convert them to another format",
      "diff" => "Show what changed between two profiles",
      "check" => "Fail when a profile is slower than its baseline or budgets",
      "doctor" => "Show what this Ruby and kernel allow, and how to get the rest"
    }.freeze
    ERROR_STATUS = 2

    class << self
      # Returns the exit status.
      def run(argv)
        dispatch(*argv.map { as_text(_1) })
      rescue Errno::EPIPE
        0
      rescue Interrupt
        128 + Signal.list.fetch("INT")
      rescue StandardError, LoadError => e
        raise if ENV["PF2_DEBUG"]

        $stderr.write("pf2: #{one_line(e.message).delete_prefix("pf2 ")}\n")
        ERROR_STATUS
      end

      private

      # Under LANG=C arguments arrive as US-ASCII, whatever bytes they hold.
      def as_text(argument)
        text = argument.dup.force_encoding(Encoding::UTF_8)
        text.valid_encoding? ? text : text.b
      end

      def dispatch(name = "help", *arguments)
        case name
        when "help", "--help", "-h" then arguments.empty? ? show(overview) : command(arguments.first).run(["--help"])
        when "version", "--version", "-v" then show("pf2 #{VERSION}")
        else command(name).run(arguments)
        end
      end

      def command(name)
        raise Error, "unknown command #{name.inspect}; use #{COMMANDS.keys.join(", ")}" unless COMMANDS.key?(name)

        require_relative "cli/#{name}"
        const_get(name.capitalize, false).new(name)
      end

      def show(text)
        puts text
        0
      end

      def one_line(message)
        text = message.dup.force_encoding(Encoding::UTF_8).scrub
        # Ruby names the C function that failed, and Rust the error's number.
        text = text.sub(/ @ \w+ - /, ": ").sub(/ \(os error \d+\)/, "")
        text.strip.gsub(/\s*\n\s*/, " ").gsub(/[[:cntrl:]]/) { _1.dump[1...-1] }
      end

      def overview
        <<~TEXT
          Usage: pf2 COMMAND [options]

          Commands:
          #{COMMANDS.map { |name, summary| "  #{name.ljust(10)}#{summary}" }.join("\n")}

          Examples:
            pf2 run -o app.json.gz -- ruby app.rb
            pf2 top app.json.gz
            pf2 view app.json.gz

          `pf2 COMMAND --help` lists a command's options.
        TEXT
      end
    end
  end
end
