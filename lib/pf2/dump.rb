# frozen_string_literal: true

require_relative "../pf2"
require_relative "background"
require_relative "trouble"

module Pf2
  # A flight recorder: keeps the last stretch of a process's life, and writes it to a new file at each signal.
  class Dump
    HISTORY_SECONDS = 60

    def self.install(signal = nil, **options) = new(signal, **options).install

    def initialize(signal, dir: nil, **options)
      @signal = signal_name(signal || Options.text("PF2_DUMP_SIGNAL"))
      @dir = File.expand_path(dir || Options.text("PF2_DUMP_DIR") || ".")
      @options = options
      @count = 0
      Destination.check(next_path, nil)
    end

    def install
      earlier = Signal.trap(@signal) do |number|
        # A trap runs in the middle of the main thread's work, where locks are forbidden and time is the program's.
        @writer = Background.start("dump") { write } unless @writer&.alive?
        earlier.call(number) if earlier.respond_to?(:call)
      end
      Lifecycle.subscribe(self)
      after_fork
      self
    end

    def after_fork
      @session = (Auto.session if @options.empty? && defined?(Auto))
      return if @session&.running?

      @session = Session.new(history: HISTORY_SECONDS, **Options.from_env, **@options, children: false).start
    end

    private

    def signal_name(given)
      text = given.to_s.strip.upcase.delete_prefix("SIG")
      name = text.match?(/\A\d+\z/) ? Signal.signame(text.to_i) : text
      usable = Signal.list.keys - %w[EXIT KILL STOP SEGV BUS ILL FPE VTALRM]
      return name if name && usable.include?(name)

      raise ArgumentError, "the dump signal must be one of #{usable.join(", ")}, not #{given.inspect}"
    end

    def next_path
      File.join(@dir, "pf2-dump-#{Time.now.utc.strftime("%Y%m%dT%H%M%S")}-#{Process.pid}-#{@count + 1}.json.gz")
    end

    def write
      Trouble.contain("dump a profile") do
        path = next_path
        @count += 1
        Requests.tidy(@session.snapshot, nil).write(path)
        Notice.say("wrote #{path}") unless Options.on?("PF2_QUIET")
      end
    end
  end
end
