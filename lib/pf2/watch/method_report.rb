# frozen_string_literal: true

require_relative "wording"

module Pf2
  class Watch
    # One method's part of the text report: what went in and out, then its source with counts.
    class MethodReport
      include Wording

      def initialize(method, source)
        @method = method
        # Code made by eval may claim the lines of a file that says something else.
        @source = source[method[:line] - 1]&.match?(/\b(def|do)\b|\{/) ? source : []
        @counts = { method[:line] => method[:calls] }.merge(method[:lines].to_h { _1.values_at(:line, :count) })
        @branches = method[:branches].group_by { _1[:line] }
      end

      def lines = ["── #{@method[:name]}  #{whereabouts(@method)} ".ljust(WIDTH, "─"), *facts, "", *listing]

      private

      def facts
        rows = [["receiver", @method[:receivers]], *@method[:arguments].map { _1.values_at(:name, :classes) },
                ["returned", @method[:results]], ["raised", @method[:exceptions]], ["other ends", other_ends],
                ["raised inside", @method[:raised] == @method[:exceptions] ? {} : @method[:raised]]]
        rows.reject! { _1.last.empty? }
        width = rows.map { _1.first.size }.max
        rows.flat_map { |label, tally| wrap(tally.map { times(*_1) }, "  #{label.ljust(width)}  ") }
      end

      def other_ends
        { "break or throw" => @method[:jumps], "unfinished" => @method[:unfinished] }.select { |_, n| n.positive? }
      end

      def listing
        numbers = @source.empty? ? (@counts.keys | @branches.keys).sort : (@method[:line]..@method[:last_line]).to_a
        margin = text(@method[:line])[/\A */]
        numbers.flat_map do |line|
          code = text(line).delete_prefix(margin)
          [gutter(count(line), line) + code, *branch_rows(line, "#{gutter("", "")}#{code[/\A */]}  ↳ ")].map(&:rstrip)
        end
      end

      def times(label, count) = "#{label} #{count.zero? ? "never" : "×#{number(count)}"}"
      def text(line) = (line.positive? && @source[line - 1]&.rstrip&.gsub("\t", "  ")) || ""
      def count(line) = @counts[line]&.then { _1.zero? ? "never" : number(_1) } || ""

      def gutter(count, line)
        @count_width ||= @counts.keys.map { count(_1).size }.max || 0
        "  #{count.rjust(@count_width)}  #{line.to_s.rjust(@method[:last_line].to_s.size)} │ "
      end

      # A line that never ran needs no telling that its branches did not.
      def branch_rows(line, prefix)
        @branches.fetch(line, []).flat_map do |branch|
          next [] if @counts[line]&.zero? && branch[:outcomes].all? { _1[:count].zero? }

          outcomes = branch[:outcomes].map { times(*_1.values_at(:label, :count)) }
          start = "#{prefix}#{branch[:test]}   "
          wrap(outcomes, start, hanging: prefix.sub("↳", " ").ljust(start.size))
        end
      end
    end
  end
end
