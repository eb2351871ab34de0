# frozen_string_literal: true

module Pf2
  class Watch
    # The running watches, and what happens to them at fork and exit.
    module Lifecycle
      # A child counts its own calls, not its parent's too.
      module Fork
        def _fork = super.tap { Lifecycle.tell(:forked) if _1.zero? }
      end

      @running = []

      class << self
        def add(watch) = @running << watch
        def remove(watch) = @running.delete(watch)

        # Watches belong to the main Ractor, and no other may read this list.
        def tell(event, *details)
          return unless Ractor.current == Ractor.main

          @running.dup.each do |watch|
            watch.__send__(event, *details)
          rescue StandardError => e
            # This runs inside the program's own `def`, `fork` or exit.
            warn "pf2: a watch failed, and its figures are incomplete: #{e.message} (#{e.class})"
          end
        end

        def finish_all = tell(:finish)
      end

      Process.singleton_class.prepend(Fork)
      # Finalizers run after every at_exit block. Minitest runs its tests in one, which may be older than any of ours.
      ObjectSpace.define_finalizer(@running, proc { finish_all })
    end
  end
end
