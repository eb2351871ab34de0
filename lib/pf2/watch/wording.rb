# frozen_string_literal: true

module Pf2
  class Watch
    # How the text report writes numbers, places and lists.
    module Wording
      WIDTH = 100

      private

      def number(value) = value.to_s.gsub(/\d(?=(\d{3})+(\.|\z))/) { "#{_1}," }
      def milliseconds(value) = format("%.3f", value).split(".").then { |whole, part| "#{number(whole)}.#{part}" }
      def counted(count, noun) = "#{number(count)} #{noun}#{"s" unless count == 1}"

      # Source and names must not send escape sequences to the terminal.
      def printable(text) = text.gsub(/[[:cntrl:]]/) { _1.dump[1..-2] }

      def whereabouts(method)
        notes = [method[:visibility], *method[:aliases].map { "alias #{_1}" }] - ["public"]
        "#{method[:file].delete_prefix("#{working_folder}/")}:#{method[:line]}#{" (#{notes.join(", ")})" if notes.any?}"
      end

      def working_folder
        Dir.pwd.scrub.force_encoding(Encoding::UTF_8)
      rescue SystemCallError
        "."
      end

      def wrap(items, prefix, hanging: " " * prefix.size)
        items.drop(1).each_with_object([prefix + items.first]) do |item, rows|
          rows.last.size + item.size + 3 > WIDTH ? rows << (hanging + item) : rows[-1] += " · #{item}"
        end
      end
    end
  end
end
