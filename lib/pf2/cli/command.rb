# frozen_string_literal: true

require "optparse"

module Pf2
  module CLI
    # One command of the `pf2` program. A subclass has the constants USAGE (what follows the command's name) and
    # EXAMPLES (command lines), and the methods `define_options(parser)` and `call(arguments)`, which returns the exit
    # status. Whatever it raises is printed on one line, with status 2.
    class Command
      def initialize(name)
        @name = name
      end

      def run(argv)
        parser = option_parser
        catch(:answered) do
          arguments = runs_a_program? ? parser.order(argv) : parser.permute(argv)
          prepare
          call(arguments)
        end
      rescue OptionParser::ParseError => e
        usage_error("#{e.reason}: #{e.args.join(" ")}")
      end

      private

      # When true, options end at the first other argument, so that the program keeps its own.
      def runs_a_program? = false

      def define_options(_parser) = nil

      def prepare = require_relative("../../pf2")

      def usage_error(message) = raise(Error, "#{message} (see `pf2 #{@name} --help`)")

      def expect_files(arguments, count)
        return arguments if arguments.size == count

        usage_error("expected #{count == 1 ? "one profile" : "#{count} profiles"}, got #{arguments.size}")
      end

      # An export cannot be loaded again, so writing one over a profile would lose it.
      def refuse_to_replace(paths, export)
        usage_error("#{export} is the profile itself") if paths.any? { File.identical?(_1, export) }
      end

      # Reads the profiles, merged into one.
      def load_profile(*paths)
        usage_error("no profile given") if paths.empty?
        profiles = paths.map { |path| progress("Reading #{File.basename(path).inspect}") { Profile.load(path) } }
        profiles.size == 1 ? profiles.first : progress("Merging") { Profile.merge(profiles) }
      end

      # Says on a terminal what is going on, if the block takes long.
      def progress(activity, &)
        require_relative "progress"
        Progress.show(activity, &)
      end

      def option_parser
        OptionParser.new("Usage: pf2 #{@name} #{self.class::USAGE}".strip, 28, "  ") do |parser|
          parser.program_name = "pf2"
          parser.version = VERSION
          parser.separator("\n#{COMMANDS.fetch(@name)}.\n\nOptions:")
          define_options(parser)
          parser.on("-h", "--help", "Show this help") do
            puts parser, "", "Examples:", self.class::EXAMPLES.map { "  #{_1}" }
            throw :answered, 0
          end
        end
      end
    end
  end
end
