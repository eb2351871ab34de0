# frozen_string_literal: true

module Pf2
  module Auto
    # What a process tells the programs that it spawns or becomes, through the environment.
    #
    # head::    the id of the process that merges the profiles
    # spool::   the folder that it merges them from
    # out::     the first process's file
    # format::  that file's format
    # asked::   PF2_OUT as the first process found it
    # name::    what the head adds to the file's name, if it is not the first process
    # earlier:: the file that holds what the head recorded before it called `exec`
    # sole::    with `children: false`, the id of the one process to profile
    class Handoff
      VARIABLE = "PF2_HANDOFF"
      FIELDS = %i[head spool out format asked name earlier sole].freeze

      class << self
        def first(output)
          new(head: Process.pid, out: output.target, format: output.format, asked: Options.text("PF2_OUT"))
        end

        # The handoff to this process, unless another PF2_OUT asks for a profile of its own.
        def received
          values = ENV.fetch(VARIABLE, "").b.split(",").map { _1.unpack1("m").force_encoding(Encoding::UTF_8) }
          fields = FIELDS.zip(values).to_h.reject { |_field, value| value.nil? || value.empty? }
          new(**fields) if fields[:out] && [nil, fields[:asked]].include?(Options.text("PF2_OUT"))
        end
      end

      def initialize(**fields)
        @fields = fields
      end

      def head = @fields[:head].to_i
      def head? = head == Process.pid
      def spool = @fields[:spool]&.then { Spool.new(_1) }
      def earlier = @fields[:earlier]
      def excludes?(pid) = !@fields[:sole].nil? && @fields[:sole].to_i != pid

      def first_output = Output.new(@fields.fetch(:out), @fields[:format]&.to_sym)
      def head_output = @fields[:name] ? first_output.beside(@fields[:name]) : first_output

      def with(**changes) = Handoff.new(**@fields, **changes)
      def to_env = { VARIABLE => FIELDS.map { [@fields[_1].to_s].pack("m0") }.join(",") }

      def publish
        ENV.update(to_env)
        # Bundler.with_original_env goes back to a copy that may be older than this session.
        Bundler::ORIGINAL_ENV.update(to_env) if defined?(Bundler::ORIGINAL_ENV) && !Bundler::ORIGINAL_ENV.frozen?
      end
    end
  end
end
