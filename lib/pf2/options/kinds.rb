# frozen_string_literal: true

module Pf2
  # Each kind of option checks a value from Ruby code (`accept?`), reads one from text (`read`, which hands back text
  # that it cannot read, to be refused by the check) and says what is valid (`to_s`).
  module Options
    # One of a few Symbols.
    class Choice
      def initialize(*names) = @names = names
      def accept?(value) = @names.include?(value)
      def read(text) = text.delete_prefix(":").downcase.tr("- ", "_").to_sym
      def to_s = "one of #{@names.map(&:inspect).join(", ")}"
    end

    # One or more of a few Symbols.
    class Choices < Choice
      def accept?(value) = !Array(value).empty? && Array(value).all? { |name| super(name) }
      def read(text) = text.split(/\s*,\s*|\s+/).map { |name| super(name) }
      def to_s = "one or more of #{@names.map(&:inspect).join(", ")}"
    end

    # True or false.
    class Switch
      def accept?(value) = [true, false].include?(value)
      def to_s = "true or false"

      def read(text)
        case text.downcase
        when "1", "true", "yes", "y", "on" then true
        when "0", "false", "no", "n", "off" then false
        else text
        end
      end
    end

    # A number in a range. As text it may end in a unit; `units` gives the worth of each.
    class Amount
      def initialize(range, units = {})
        @range = range
        @units = units
      end

      def accept?(value) = value.is_a?(Numeric) && value.real? && @range.cover?(value)
      def to_s = "a number from #{@range.begin} to #{@range.end}"

      def read(text)
        digits, unit = text.downcase.match(/\A(\+?[\d_.]+(?:e[-+]?\d\d?)?)\s*(\p{L}*)\z/)&.captures
        worth = unit == "" ? 1 : @units[unit]
        number = worth && Rational(digits, exception: false)&.*(worth)
        return text unless number

        number.denominator == 1 ? number.to_i : number.to_f
      end
    end

    # A whole number in a range.
    class Count < Amount
      def accept?(value) = value.is_a?(Integer) && super
      def to_s = "a whole number from #{@range.begin} to #{@range.end}"
    end

    # Every thread, or some. Text can name only the main one.
    class Threads
      def accept?(value) = value == :all || (value.is_a?(Array) && !value.empty? && value.all?(Thread))
      def read(text) = { "all" => :all, "main" => [Thread.main] }.fetch(text.delete_prefix(":").downcase, text)
      def to_s = ":all or an Array of Threads (as text, all or main)"
    end
  end
end
