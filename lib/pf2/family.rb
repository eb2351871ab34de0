# frozen_string_literal: true

require_relative "spool"

module Pf2
  # The processes that share one profile, as one of them sees it. The head makes a Spool and merges what it finds there.
  # The others are members, and hand their profiles in. A member whose head has gone heads a family of its own.
  class Family
    # Beyond so many parts the smaller half are merged into one, which bounds the disk that any number of children use.
    MAX_PARTS = 64

    attr_reader :spool

    def initialize(options, spool = nil)
      @max_bytes = options.fetch(:max_memory_mb) << 20
      @history = options[:history]
      @spool = spool
      @kept = []
    end

    def member? = !@part.nil?

    # Where this process's checkpoints go.
    def checkpoint = @part&.checkpoint

    # Tells this process apart from every other, its earlier and later programs included.
    def name = @name ||= Spool::Part.new_name

    # Makes sure that children have somewhere to hand their profiles in.
    def open
      return if @spool&.open?

      @part = nil
      @spool = Spool.create
    end

    # Opens the spool again where it was, for the children that were told of it.
    def reopen
      @spool&.open
    rescue SystemCallError
      @spool = nil
    end

    # Makes this process a member, with nothing recorded so far.
    def join
      @kept = []
      @part = @name = nil
      tidy(MAX_PARTS * 4) # Children that are killed never get to tidy.
      @part = @spool&.add_part
      @name = @part&.name
    rescue SystemCallError
      @spool = nil
    end

    # Makes a member the head, in place of one that was killed.
    def take_over
      @part&.delete
      @part = nil
    end

    # Replaces a member's checkpoint.
    def show(profile)
      @part.update(profile)
    rescue Error, SystemCallError
      raise if @spool.open?
    end

    # Gives a member's profile to the head, and returns whether it got there.
    def hand_in(profile)
      return false unless @part

      @part.finish(profile)
      tidy(MAX_PARTS)
      true
    rescue Error, SystemCallError => e
      Notice.say("process #{Process.pid} could not hand in its profile: #{e.message}") if @spool.open?
      @part = @spool = nil
      false
    end

    # Holds a profile, to be merged into the one that is asked for next.
    def keep(profile) = @kept.push(*[profile].compact)

    # Everything so far: this process's profile, finished children and the checkpoints of the others.
    def view(own = nil) = with_parts { |parts| merge([*@kept, own], parts) }

    # This process's profile and finished children, which are then forgotten. The others are left until they finish.
    def take(own)
      with_parts do |parts|
        final = parts.select(&:final?)
        merge([*@kept.slice!(0..), own], final).tap { final.each(&:delete) }
      end
    end

    # Removes the spool and returns everything. A block is given the parts of the processes that are still running, in
    # place of their checkpoints being merged.
    def close(own = nil)
      profiles = [*@kept.slice!(0..), own]
      return merge(profiles, []) unless head_of_spool?

      @spool.close do |parts|
        final, running = parts.partition { !block_given? || _1.final? }
        merge(profiles, final).tap { yield running if block_given? }
      end
    end

    # Removes this process's files, unread.
    def discard = member? ? @part.delete : @spool&.close

    private

    def head_of_spool? = @spool && !member?

    def with_parts = head_of_spool? ? @spool.lock { yield @spool.parts } : yield([])

    def tidy(limit)
      return unless @spool && @spool.size > limit

      @spool.lock(wait: false) do
        final = @spool.parts.select(&:final?)
        regroup(final.min_by(final.size - (MAX_PARTS / 2), &:size)) if final.size > MAX_PARTS
      end
    rescue Error, SystemCallError
      nil # The parts are still there, for the head to merge.
    end

    def regroup(parts)
      merge([], parts)&.write(Spool::Part.new(@spool.path, Spool::Part.new_name).complete)
      parts.each(&:delete)
    end

    # Reads a memory budget's worth of files at a time. Returns nil if there is nothing to merge.
    def merge(profiles, parts)
      bytes = 0
      batches = parts.chunk do |part|
        bytes += part.size
        bytes / @max_bytes
      end
      batches.reduce(combine(profiles)) { |merged, (_number, batch)| combine([merged, *batch.map(&:load)]) }
    end

    def combine(profiles)
      profiles = profiles.compact
      return profiles.first if profiles.size < 2

      merged = Profile.merge(profiles)
      (@history ? merged.keep_last(@history) : merged).shrink_to(@max_bytes)
    end
  end
end
