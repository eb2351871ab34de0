# frozen_string_literal: true

require_relative "notice"
require_relative "wrapping"

module Pf2
  # Tells subscribers when the process forks or ends. A subscriber defines any of these, which may be private:
  #
  # before_fork::        in the parent
  # after_fork::         in the child
  # before_end(reason):: the reason is :exit (`exit!` too), :exec or :daemon; the latest subscriber hears first
  # carry_on::           the program goes on after `before_end`, as the daemon or because `exec` failed
  #
  # They may run in a trap handler, and at exit they run after every other thread has ended. What they raise is
  # printed, and does not reach the program.
  module Lifecycle
    # The hook that Ruby offers for `fork` and `IO.popen("-")`.
    module Fork
      def _fork = Lifecycle.forking { super }
    end

    # These take the place of Ruby's own.
    module Endings
      def exec(...) = Lifecycle.ending(:exec) { pf2_original_exec(...) }
      def exit!(...) = Lifecycle.ending(:exit) { pf2_original_exit!(...) }
      def daemon(...) = Lifecycle.ending(:daemon) { pf2_original_daemon(...) }
    end
    private_constant :Fork, :Endings

    LOCK = Mutex.new
    private_constant :LOCK

    @subscribers = {}.compare_by_identity

    class << self
      # Also keeps the subscriber from being collected.
      def subscribe(subscriber)
        install unless @sentinel
        @subscribers[subscriber] = true
      end

      def unsubscribe(subscriber) = @subscribers.delete(subscriber)

      def forking
        notify(:before_fork)
        yield.tap { |pid| notify(:after_fork) if pid.zero? }
      end

      def ending(reason)
        announce_end(reason)
        yield
      rescue SystemCallError => e
        hide_wrappers(e)
        raise
      ensure
        notify(:carry_on)
      end

      def announce_end(reason) = notify(:before_end, reason)

      # Runs the block while no other thread is telling subscribers anything, so that `exit!` on one thread does not
      # cut short what another is writing.
      def exclusively
        return yield if LOCK.owned?

        Thread.handle_interrupt(Object => :never) do
          sleep 0.001 until LOCK.try_lock # A trap handler may not call Mutex#lock.
          yield
        ensure
          LOCK.unlock if LOCK.owned?
        end
      end

      private

      def install
        # Finalizers run after every `at_exit` block, whenever it was registered. Test frameworks run in such blocks.
        @sentinel = Object.new
        ObjectSpace.define_finalizer(@sentinel, proc { announce_end(:exit) })
        Process.singleton_class.prepend(Fork)
        owners = [Kernel, Kernel.singleton_class, Process.singleton_class]
        [*owners.product(%i[exec exit!]), [Process.singleton_class, :daemon]].each { Wrapping.replace(*_1, Endings) }
      end

      # Makes the backtrace what it would be unprofiled, where a C method's line is that of its caller.
      def hide_wrappers(error)
        ours, theirs = error.backtrace.partition { _1.start_with?(__FILE__) }
        return if ours.empty? || theirs.empty?

        place = theirs.first.rpartition(":in ").first
        method = ours.first.rpartition(":in ").last
        error.set_backtrace(["#{place}:in #{method}", *theirs])
      end

      def notify(event, *arguments)
        return unless Ractor.current == Ractor.main # Other Ractors cannot reach the subscribers.

        exclusively do
          subscribers = event == :before_end ? @subscribers.keys.reverse : @subscribers.keys
          subscribers.each do |subscriber|
            # YJIT follows `send`, and would compile all that a child does, in every child.
            subscriber.method(event).call(*arguments) if subscriber.respond_to?(event, true)
          rescue StandardError => e
            Notice.say("#{e.message} (#{event.to_s.tr("_", " ")}, process #{Process.pid})")
          end
        end
      end
    end
  end
end
