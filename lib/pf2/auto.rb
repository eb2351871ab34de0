# frozen_string_literal: true

require_relative "../pf2"
require_relative "auto/session"

module Pf2
  # `ruby -rpf2/auto` profiles the whole program, as the PF2_* variables say.
  module Auto
    class << self
      # The program's Session, or nil if this process is not profiled.
      attr_reader :session

      private

      def start
        return Notice.say("nothing is profiled: #{Extension.obstacle}") if Extension.obstacle

        handoff = Handoff.received
        return if handoff&.excludes?(Process.pid)

        profile(handoff || Handoff.first(output))
      rescue ArgumentError, Error => e
        # Only the first process stops for a bad setting: nothing has run by then, and someone is watching.
        Notice.say(e.message)
        exit 1 unless handoff
      end

      def output = Output.typed(Options.text("PF2_OUT"), Options.text("PF2_FORMAT"))

      def profile(handoff)
        session = Session.new(handoff, quiet: Options.on?("PF2_QUIET"), **Options.from_env)
        Options.text("PF2_WATCH")&.then { Watch.from_env(_1) }
        return unless (@session = attempt(session))

        # Ruby removes the hooks that follow objects before it runs finalizers.
        at_exit { Lifecycle.announce_end(:exit) } if session.options[:retained]
        require_relative "integrations"
      end

      def attempt(session)
        session.start
      rescue Error, SystemCallError => e
        Notice.say("process #{Process.pid} is not profiled: #{e.message}")
        nil
      end
    end

    start
  end
end
