# frozen_string_literal: true

require_relative "../terminal"

module Pf2
  module CLI
    # A command that prints a report. Its flags fill in `options`, which the extension reads.
    class ReportCommand < Command
      STATES = %w[running gc gvl_wait cpu_wait blocked].freeze

      private

      def options = @options ||= Terminal.style
      def filter = options[:filter] ||= { threads: [], states: [], focus: [], ignore: [], labels: {} }

      def show(&)
        $stdout.write(progress("Analysing", &))
        0
      end

      def define_output(parser, json: true)
        parser.on("-n", "--limit N", Integer, "Show at most N rows in a table") { options[:limit] = positive(_1) }
        parser.on("--json", "Print JSON") { options[:json] = true } if json
        parser.on("--[no-]color", "Use colour (default: on a terminal without NO_COLOR)") { options[:color] = _1 }
        parser.on("--width COLUMNS", Integer, "Fit so many columns (default: the terminal's)") do |columns|
          options[:width] = positive(columns)
        end
      end

      def define_filters(parser)
        parser.on("--thread NAME", "Only threads with this name, part of a name, or id") { filter[:threads] << _1 }
        parser.on("--state NAMES", Array, "Only #{STATES.join(", ")}") { filter[:states].concat(states(_1)) }
        parser.on("--focus FRAME", "--frame", "Only stacks that have this frame") { filter[:focus] << _1 }
        parser.on("--ignore FRAME", "Only stacks that lack this frame") { filter[:ignore] << _1 }
        parser.on("--label KEY=VALUE", "Only samples with this label") { filter[:labels].store(*label(_1)) }
        parser.on("--idle", "Keep the time in which threads had nothing to do") { filter[:idle] = true }
      end

      def states(names)
        names.map do |name|
          state = name.to_s.strip.delete_prefix(":").downcase.tr("- ", "__")
          STATES.include?(state) ? state : usage_error("--state takes #{STATES.join(", ")}, not #{name.inspect}")
        end
      end

      def label(text)
        usage_error("--label takes KEY=VALUE, not #{text.inspect}") unless text.include?("=")
        text.split("=", 2).map(&:strip)
      end

      def positive(number)
        return number if (Float::MIN..(2**53)).cover?(number)

        raise OptionParser::InvalidArgument, "#{number} (needs a number above 0)"
      end
    end
  end
end
