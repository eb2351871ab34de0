# frozen_string_literal: true

require_relative "reflection"

module Pf2
  class Watch
    # Words for a value on the VM's stack. `role` says what a branch on it means.
    Expression = Data.define(:text, :role) do
      def to_s = text.size > 60 ? "#{text[0, 59]}…" : text
      def operand = role == :operation ? "(#{text})" : text
    end

    # Rebuilds source-like text from bytecode, to name what each branch tests. Unlike a parser this works for code made
    # by eval and needs no gem. Whatever it does not follow becomes "…"; no count depends on the text.
    class Expressions
      UNKNOWN = Expression.new("…", :value)
      LITERALS = %i[putobject putstring putchilledstring duparray duphash opt_str_freeze opt_ary_freeze].freeze
      CONSTANTS = { putnil: "nil", putself: "self", putobject_INT2FIX_0_: "0", putobject_INT2FIX_1_: "1" }.freeze
      CONSUMERS = %i[branchif branchunless pop setlocal_WC_0 setlocal_WC_1 setinstancevariable].freeze
      BYSTANDERS = %i[nop splatarray setn].freeze
      COMPARISONS = %i[== != < <= > >= =~ !~ ===].freeze
      MATCHES = { 1 => "when", 2 => "in", 3 => "rescue" }.freeze
      SPLAT_MATCH = 4
      BLOCK_ARGUMENT = 2

      def initialize(body)
        @body = body
        @stack = []
      end

      # Follows one instruction, and returns what was on top of the stack as it began.
      def step(instruction)
        # Where paths meet, the value may have come by any of them. After `&.` both are the same expression.
        @stack.clear if instruction.label && instruction.label != @after_safe_call
        (@stack.last || UNKNOWN).tap { follow(instruction.name, *instruction.operands) }
      end

      private

      def follow(name, operand = nil, *more)
        if (text = read(name, operand, *more)) then push(text)
        elsif operand in { mid: Symbol, orig_argc: Integer } then call(operand, block: more.first)
        elsif CONSUMERS.include?(name) then pop
        elsif !BYSTANDERS.include?(name) then follow_special(name, operand, more.first)
        end
      end

      def follow_special(name, operand, second)
        case name
        when :dup then @stack << (@stack.last || UNKNOWN)
        when :topn then push("…", :plumbing)
        when :branchnil then safe_call(operand)
        when :checkmatch then match(operand)
        when :checktype then push(pop.text, :plumbing)
        when :checkkeyword then push(@body.computed_keyword(second), :keyword)
        else @stack.clear
        end
      end

      # The text of an instruction that only pushes a value.
      def read(name, operand = nil, level = 0, *)
        case name
        when *LITERALS then operand.inspect
        when :getinstancevariable, :getclassvariable, :getglobal then operand
        when :opt_getconstant_path then operand.join("::")
        when :getlocal_WC_0 then @body.local_name(operand, 0)
        when :getlocal_WC_1 then @body.local_name(operand, 1)
        when :getlocal, :getblockparam, :getblockparamproxy then @body.local_name(operand, level)
        else CONSTANTS[name]
        end
      end

      def call(site, block:)
        name = site[:mid]
        subject = @stack.last
        passed_block = pop if site[:flag].anybits?(BLOCK_ARGUMENT)
        arguments = Array.new(site[:orig_argc] + site.fetch(:kw_arg, []).size) { pop }.reverse
        receiver = pop
        return push(receiver.text, :when) if name == :=== && subject&.role == :plumbing

        operator(receiver, name, arguments) || method_call(receiver, name, arguments, block || passed_block)
      end

      def operator(receiver, name, arguments)
        case [name, arguments]
        in [:!, []] then push("!#{receiver.operand}")
        in [:[], _] then push("#{receiver.operand}[#{arguments.join(", ")}]")
        in [_, [right]] if COMPARISONS.include?(name) then push("#{receiver.text} #{name} #{right.text}", :operation)
        in [/\A[[:punct:]&&[^_]]|\A[+<>^|]/, [right]] then push("#{receiver.operand} #{name} #{right.operand}",
                                                                :operation)
        else nil
        end
      end

      def method_call(receiver, name, arguments, block)
        prefix = receiver.text == "self" ? "" : "#{receiver.operand}."
        push("#{prefix}#{Reflection.text(name)}#{"(#{arguments.join(", ")})" if arguments.any?}#{" { … }" if block}")
      end

      def safe_call(label)
        pop
        push("#{pop.operand}&")
        @after_safe_call = label
      end

      def match(kind)
        pattern = "#{"*" if kind.anybits?(SPLAT_MATCH)}#{pop.text}"
        pop
        return push(pattern, :when) if kind == SPLAT_MATCH | 2

        push("#{MATCHES[kind & ~SPLAT_MATCH]} #{pattern}", :match)
      end

      def push(text, role = :value) = @stack << Expression.new(Reflection.text(text), role)
      def pop = @stack.pop || UNKNOWN
    end
  end
end
