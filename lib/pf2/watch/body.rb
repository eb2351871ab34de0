# frozen_string_literal: true

require_relative "branches"
require_relative "reflection"

module Pf2
  class Watch
    # `label` is the name that jumps know it by, if any do.
    Instruction = Data.define(:name, :operands, :position, :line, :node, :label, :events)

    # `local` is its distance from the frame's environment pointer.
    Parameter = Data.define(:name, :local, :shape)

    # The instructions of one method body, block or clause.
    class Body
      # The words of a frame's environment that follow its local variables.
      ENVIRONMENT_HEADER = 3
      THROWS = { 0 => :rethrow, 1 => :return, 4 => :retry }.freeze
      KNOWN = ObjectSpace::WeakKeyMap.new
      private_constant :ENVIRONMENT_HEADER, :THROWS, :KNOWN

      # A watch adds line events to the code, so only a reading made before the first watch tells the real ones.
      def self.of(iseq, parent = nil) = KNOWN[iseq] || new(iseq, parent).then { KNOWN[iseq] ||= _1 }

      attr_reader :label, :instructions

      def initialize(iseq, parent)
        @parent = parent
        @details, @label, _, _, _, @type, @locals, @signature, _, listing = iseq.to_a.drop(4)
        @instructions = decode(listing)
      end

      def block? = @type == :block
      def definition? = %i[method class].include?(@type)
      def size = @instructions.last.then { _1.position + 1 + _1.operands.size }
      def line_range = @details[:code_location].then { _1[0].._1[2] }
      def statements = @instructions.select { _1.events.include?(:RUBY_EVENT_LINE) }
      def branches = @branches ||= Branches.new(self).to_a
      def computed_keyword(index) = "#{@locals[@signature[:kwbits] - optional_keywords + index]}:"

      def local_name(local, level)
        name = level.zero? ? @locals[flip(local)] : @parent&.local_name(local, level - 1)
        name.is_a?(Integer) || name.nil? ? "…" : name
      end

      def exits
        @instructions.filter_map do |instruction|
          kind = instruction.name == :throw ? THROWS[instruction.operands.first & 0xff] : instruction.name
          [instruction.position, kind] if kind == :leave || THROWS.value?(kind)
        end
      end

      # The syntax nodes of the instructions that must fire an event for the watch.
      def probed_nodes = (branches.flat_map(&:probes) + @instructions.select { _1.name == :throw }).map(&:node)

      def parameters
        hidden = @signature.values_at(:block_start, :kwbits)
        (0...@details[:arg_size]).filter_map do |index|
          parameter(index) unless hidden.include?(index) || @locals[index] == :"..."
        end
      end

      private

      def parameter(index)
        local = flip(index)
        name = @locals[index].is_a?(Symbol) ? Reflection.text(@locals[index]).delete("*") : "(#{index + 1})"
        case index
        when @signature[:rest_start] then Parameter.new("*#{name}", local, :array)
        when @signature[:kwrest] then Parameter.new("**#{name}", local, :hash)
        else Parameter.new(keyword?(index) ? "#{name}:" : name, local, :single)
        end
      end

      # Between an index in the table of locals and a distance from the environment pointer, either way.
      def flip(index) = @locals.size + ENVIRONMENT_HEADER - 1 - index
      def optional_keywords = @signature[:keyword].grep(Array).size
      def keyword?(index) = @signature[:kwbits]&.then { index >= _1 - @signature[:keyword].size }

      # Each instruction is preceded by its label, its events and, when that changes, its line.
      def decode(listing)
        position = line = 0
        listing.slice_after(Array).zip(@details[:node_ids]).filter_map do |(*marks, (name, *operands)), node|
          next unless node

          line = marks.grep(Integer).last || line
          labels, events = marks.grep(Symbol).partition { _1.start_with?("label_") }
          Instruction.new(name, operands, position, line, node, labels.first, events).tap do
            position += 1 + operands.size
          end
        end
      end
    end
  end
end
