# frozen_string_literal: true

require_relative "method_report"
require_relative "wording"

module Pf2
  class Watch
    # A watch's figures for a terminal: a table of the methods, then each called method's source with its counts.
    class TextReport
      include Wording

      def initialize(figures, sources)
        @figures = figures
        @sources = sources
        @called, @idle = figures[:methods].partition { ran?(_1) }
        @called.sort_by! { [-_1[:self_ms], _1[:name]] }
      end

      def to_s
        details = @called.map { MethodReport.new(_1, @sources.fetch(_1[:file])).lines }
        sections = [heading, @figures[:warnings], table, never_called, uncounted, *details].reject(&:empty?)
        "#{sections.map { |lines| lines.map { printable(_1) }.join("\n") }.join("\n\n")}\n"
      end

      private

      # Lines also run in a call that began before the watch did.
      def ran?(method) = method[:calls].positive? || method[:lines].any? { _1[:count].positive? }

      def heading
        calls = @called.sum { _1[:calls] }
        ["pf2 watched #{subject} " \
         "for #{milliseconds(@figures[:duration_ms])} ms in process #{@figures[:pid]}: " \
         "#{counted(calls, "call")} to #{@called.size} of #{counted(@figures[:methods].size, "method")}"]
      end

      def subject
        classes = @figures[:classes]
        (1..5).cover?(classes.size) ? classes.join(", ") : "#{number(classes.size)} classes"
      end

      def table
        return [] if @called.empty?

        rows = [["calls", "total ms", "self ms", "raised", "lines", "branches", "method"], *@called.map { row(_1) }]
        widths = rows.transpose.map { |column| column.map(&:size).max }
        rows.map { |*cells, name| "  #{cells.zip(widths).map { |cell, width| cell.rjust(width) }.join("  ")}  #{name}" }
      end

      def row(method)
        raised = method[:exceptions].values.sum
        [number(method[:calls]), milliseconds(method[:total_ms]), milliseconds(method[:self_ms]),
         raised.zero? ? "" : number(raised), reached(method[:lines]),
         reached(method[:branches].flat_map { _1[:outcomes] }), method[:name]]
      end

      def reached(rows) = rows.empty? ? "" : "#{rows.count { _1[:count].positive? }}/#{rows.size}"

      def never_called
        width = @idle.map { _1[:name].size }.max
        @idle.empty? ? [] : ["Never called", *@idle.map { "  #{_1[:name].ljust(width)}  #{whereabouts(_1)}" }]
      end

      def uncounted
        @figures[:uncounted].group_by { _1[:reason] }.flat_map do |reason, methods|
          ["Not counted (#{reason})", *wrap(methods.map { _1[:name] }, "  ")]
        end
      end
    end
  end
end
