# frozen_string_literal: true

require_relative "extension"
require_relative "lifecycle"
require_relative "options"

module Pf2
  # Exact figures for every method of some classes: calls, time, lines, branches, classes and exceptions.
  class Watch
    # Required from here, or their `class Watch` would set off the autoload of this very file.
    require_relative "watch/class_names"
    require_relative "watch/definitions"
    require_relative "watch/methods"
    require_relative "watch/outlet"
    require_relative "watch/text_report"

    REPORT_VERSION = 1
    ONESHOT_WARNING = "Coverage's oneshot_lines mode switches off events that a watch needs, so counts may be too low."
    private_constant :REPORT_VERSION, :ONESHOT_WARNING

    # Watches the classes named in `value`, such as "Invoice,Shop::Cart", from the moment each is defined.
    def self.from_env(value) = new(*value.scrub.scan(/[^[:space:],;"']+/), out: Options.text("PF2_WATCH_OUT"))

    # Each target is a class, a module, or the name of one that need not exist yet. The report at exit goes to `out`,
    # a path or an IO, and otherwise to standard error.
    def initialize(*targets, out: nil, format: nil)
      raise ArgumentError, "Pf2.watch needs at least one class or module" if targets.empty?

      modules, names = targets.partition { Module === _1 } # rubocop:disable Style/CaseEquality
      @names = ClassNames.new(names)
      @outlet = Outlet.new(out, format)
      @modules = {}.compare_by_identity
      @methods = Methods.new
      @started_ms = now_ms
      Lifecycle.subscribe(self)
      Definitions.subscribe(self)
      Definitions.follow_constants unless names.empty?
      (modules + @names.resolve).each { add_module(_1) }
    end

    # Stops counting, and cancels the report at exit. `report` goes on working.
    def stop
      return self unless running?

      @stopped_ms = now_ms
      Lifecycle.unsubscribe(self)
      Definitions.unsubscribe(self)
      @methods.stop
      self
    end

    def running? = @stopped_ms.nil?

    # The figures so far, as :text or :json.
    def report(format: :text)
      Outlet.check_format(format) == :json ? Tracer.json(to_h) : TextReport.new(to_h, @methods.sources).to_s
    end

    # What the JSON report holds.
    def to_h
      {
        version: REPORT_VERSION,
        pid: Process.pid,
        duration_ms: (@stopped_ms || now_ms) - @started_ms,
        classes: @modules.keys.map { Reflection.name(_1) }.uniq,
        warnings:,
        **@methods.to_h
      }
    end

    def inspect = "#<Pf2::Watch #{@modules.keys.map { Reflection.name(_1) }.join(", ")}#{" (stopped)" unless running?}>"

    private

    def add_module(mod)
      return if @modules.key?(mod)

      @modules[mod] = true
      Definitions.follow_methods(mod)
      @methods.add_all(mod)
    end

    def method_defined(mod, owner, name)
      @methods.add(owner, name) if @modules.key?(mod)
    end

    def constant_defined(name)
      @names.resolve.each { add_module(_1) } if @names.mention?(name)
    end

    # A child counts its own calls, not its parent's too.
    def after_fork
      @forked = true
      @started_ms = now_ms
      @methods.reset
    end

    # A daemon carries on with the counts, and so does a program whose `exec` fails.
    def before_end(reason)
      return if reason == :daemon

      stop if reason == :exit
      if @forked
        @outlet.write(self, suffix: ".#{Process.pid}") if @methods.called?
      elsif @modules.empty?
        warnings.each { Notice.say(_1) }
      else
        @outlet.write(self)
      end
    end

    def warnings
      @names.missing.map { "#{_1} was not watched: no class or module of that name was defined." } +
        (oneshot_coverage? ? [ONESHOT_WARNING] : [])
    end

    def oneshot_coverage?
      return false unless defined?(::Coverage.running?) && ::Coverage.running?

      ::Coverage.peek_result.each_value.first in { oneshot_lines: _ }
    end

    def now_ms = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
  end
end
