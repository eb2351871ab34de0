# frozen_string_literal: true

require_relative "../pf2"
require_relative "background"
require_relative "push/outbox"
require_relative "push/target"

module Pf2
  # Records without end, and sends each stretch to Pyroscope from a thread of its own. Forked workers do the same.
  class Push
    autoload :Uploader, "#{__dir__}/push/uploader"

    PERIOD = Options::KINDS.fetch(:history)
    FLUSH_SECONDS = 2

    class << self
      # Starts this process's one Push, in place of any earlier one.
      def start(**settings)
        push = new(**settings)
        @current&.stop
        @current = push.start
      end
    end

    def initialize(every: nil, **settings)
      @target = Target.new(**settings.slice(*Target::SETTINGS))
      @every = period(every)
      @options = Options.check(**Options.from_env, **settings.except(*Target::SETTINGS), history: nil, children: false)
      # Variables start a push before bundler/setup, which fails if other versions of Net::HTTP's gems are active.
      uploader if settings[:url]
    end

    def start
      after_fork
      at_exit { flush }
      self
    end

    # How many of this process's profiles were sent, were dropped and are waiting, and how many uploads failed.
    def stats = @outbox.stats

    # Sends what has been recorded, and waits two seconds at most for the server.
    def flush
      return unless @thread&.alive?

      @orders << (done = Thread::Queue.new)
      done.pop(timeout: FLUSH_SECONDS)
      nil
    end

    def stop
      Lifecycle.unsubscribe(self)
      flush
      @thread&.kill&.join
      @session.stop if @session.running?
      nil
    end

    def inspect = "#<#{self.class} to #{@target}>"

    def after_fork
      @session = Session.new(**@options).start unless @session&.running?
      # The latest subscriber is the first to hear of the end, and must flush before the session stops.
      Lifecycle.unsubscribe(self)
      Lifecycle.subscribe(self)
      @since = Time.now.to_i
      @outbox = Outbox.new(@target, first_delay: @every)
      @orders = Thread::Queue.new
      @beat = now
      @thread = Background.start("push") { loop { turn } }
    end

    def before_end(_reason) = flush
    def carry_on = (after_fork unless @thread&.alive?)

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def period(given)
      text = Options.text("PF2_PUSH_EVERY")
      return text ? Options.parse(:history, text, source: "PF2_PUSH_EVERY") : 10 unless given

      PERIOD.accept?(given) ? given : raise(ArgumentError, "every must be #{PERIOD}, not #{given.inspect}")
    end

    def uploader = @uploader ||= Uploader.new(@target)

    def turn
      # A slow upload does not shift the beat.
      waiter = @orders.pop(timeout: @every - ((now - @beat) % @every))
      Trouble.contain("push a profile") do
        @outbox << take_parcel
        @outbox.deliver(uploader, impatient: !waiter.nil?)
      end
      waiter&.close
    end

    def take_parcel = uploader.pack(@session.snapshot(reset: true), @since, @since = Time.now.to_i)
  end
end
