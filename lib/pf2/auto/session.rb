# frozen_string_literal: true

require_relative "../output"
require_relative "handoff"
require_relative "luggage"

module Pf2
  module Auto
    # A session that lasts as long as the program and writes its own file. Ruby programs that it spawns, or becomes by
    # `exec`, join it.
    class Session < Pf2::Session
      def initialize(handoff, quiet:, **options)
        super(**options)
        @handoff = handoff
        @quiet = quiet
      end

      private

      def new_family
        family = Family.new(options, @handoff.spool)
        if !@handoff.head? then family.join
        elsif @handoff.earlier then continue_after_exec(family)
        end
        family
      end

      def continue_after_exec(family)
        family.reopen
        earlier = Luggage.claim(@handoff.earlier)
        earlier ? family.keep(earlier) : revise(name: family.name)
      end

      def record
        @family.open if options[:children] # Nothing tells when a program is about to be spawned.
        revise(earlier: nil, sole: (Process.pid unless options[:children]))
        lead_unless_member
        super
      rescue Error
        @family.discard
        raise
      end

      def before_fork
        super
        lead_unless_member
      end

      def before_end(reason)
        return unless running?

        @interrupted_by = reason
        own = @recorder.stop
        @family.take_over if @family.member? && !Spool.alive?(@handoff.head)
        return if @family.hand_in(own)

        lead_unless_member
        reason == :exec ? write_before_exec(own) : write_last(own, summary: reason == :exit)
      end

      def carry_on
        @luggage&.drop
        @luggage = nil
        # The daemon's parent has written its file and gone, so the daemon is a child that outlives it.
        @family.join if @interrupted_by == :daemon && !@family.member? && !@handoff.head?
        super
      end

      def write_last(own, summary:)
        outliving = []
        profile = @family.close(own) { |running| outliving = @handoff.first_output.save_checkpoints(running) }
        output = @handoff.head_output.save(profile)
        @family.keep(profile) # In case the program does not end after all.
        output.announce(summary ? profile : nil, running: outliving) unless @quiet
      end

      def write_before_exec(own)
        profile = @family.close(own) { nil }
        @family.keep(profile)
        output = @handoff.head_output.save(profile)
        output.announce unless @quiet
        @luggage = Luggage.new(profile, output)
        revise(earlier: @luggage.path)
      end

      def lead_unless_member
        return if @family.member?

        revise(head: Process.pid, name: @family.name) unless @handoff.head?
        revise(spool: @family.spool&.path)
      end

      def revise(**changes)
        revised = @handoff.with(**changes)
        revised.publish unless revised.to_env == @published
        @published = revised.to_env
        @handoff = revised
      end
    end
  end
end
