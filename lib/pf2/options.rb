# frozen_string_literal: true

require_relative "options/kinds"

module Pf2
  # Checks a session's options, and reads them from text such as the PF2_* variables.
  module Options
    EVENTS = %i[page_faults minor_faults major_faults
                cycles instructions cache_references cache_misses branches branch_misses].freeze

    KINDS = {
      time_mode: Choice.new(:wall, :cpu, :process_cpu),
      interval_ms: Amount.new(0.1..1000, "us" => 0.001r, "µs" => 0.001r, "ms" => 1, "s" => 1000),
      threads: Threads.new,
      native: Switch.new,
      unwinder: Choice.new(:framehop, :backtrace),
      children: Switch.new,
      history: Amount.new(0.1..31_536_000, "s" => 1, "sec" => 1, "m" => 60, "min" => 60, "h" => 3600),
      max_memory_mb: Count.new(1..1_048_576, "m" => 1, "mb" => 1, "mib" => 1, "g" => 1024, "gb" => 1024, "gib" => 1024),
      allocations: Count.new(1..1_000_000_000),
      retained: Switch.new,
      event: Choices.new(*EVENTS),
      period: Count.new(1..1_000_000_000_000),
      tracepoints: Choice.new(:lttng)
    }.freeze

    DEFAULTS = KINDS.transform_values { nil }.merge(
      time_mode: :wall, interval_ms: 4, threads: :all, native: true, unwinder: :framehop, children: true,
      max_memory_mb: 64, retained: false
    ).freeze

    NEEDS = { retained: :allocations, period: :event }.freeze
    private_constant :Choice, :Choices, :Switch, :Amount, :Count, :Threads, :NEEDS

    class << self
      # Every option, with defaults for those that are missing or nil. Raises ArgumentError for a bad one.
      def check(**given)
        options = DEFAULTS.merge(given.compact) { |name, _default, value| checked(KINDS[name], name, value) }
        refuse_unknown(given.keys - KINDS.keys)
        NEEDS.each do |name, needed|
          raise ArgumentError, "#{name} needs the #{needed} option too" if options[name] && !options[needed]
        end
        options[:event] &&= Array(options[:event]).uniq
        options.freeze
      end

      # The value that text stands for. An error calls the option by its `source`, such as "--interval".
      def parse(name, text, source: name)
        checked(KINDS.fetch(name), source, KINDS.fetch(name).read(tidy(text).scrub), text)
      end

      # The options that PF2_* variables set.
      def from_env(env = ENV)
        KINDS.keys.to_h { |name| [name, text(variable(name), env)&.then { parse(name, _1, source: variable(name)) }] }
             .compact
      end

      # The variables from which `from_env` reads these options.
      def to_env(options)
        options.to_h do |name, value|
          [variable(name), value == [Thread.main] ? "main" : Array(value).join(",")]
        end
      end

      # A variable's value without the spaces or quotes that an env file leaves around it; nil if that is nothing.
      def text(variable, env = ENV) = env[variable]&.then { tidy(_1) }&.then { _1 unless _1.empty? }

      # Whether a variable such as PF2_QUIET is set, to anything but a word for false.
      def on?(variable, env = ENV) = text(variable, env)&.then { Switch.new.read(_1) } ? true : false

      private

      def variable(name) = "PF2_#{name.upcase}"

      def tidy(text)
        text.b.strip.sub(/\A(["'])(.*)\1\z/m, '\2').strip.force_encoding(Encoding::UTF_8)
      end

      def checked(kind, source, value, written = value)
        kind.accept?(value) ? value : raise(ArgumentError, "#{source} must be #{kind}, not #{written.inspect}")
      end

      def refuse_unknown(names)
        return if names.empty?

        raise ArgumentError,
              "unknown option #{names.map(&:inspect).join(", ")}; the options are #{KINDS.keys.join(", ")}"
      end
    end
  end
end
