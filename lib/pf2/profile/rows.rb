# frozen_string_literal: true

module Pf2
  # The extension fills these Structs by position. Times count from the start of the profile.
  class Profile
    # `kind` is :app, :gem, :stdlib, :c_method, :native, or :note for a stand-in such as "(unsampled)".
    Frame = Struct.new(:name, :file, :line, :kind, :library) do
      def native? = kind == :native
      def to_s = file ? "#{name} (#{[file, *line].join(":")})" : name
    end

    Thread = Struct.new(:name, :id, :pid, :ractor, :main, :start_ms, :end_ms) do
      alias_method :main?, :main
    end

    # `frames` start at the root. `engine` is :interpreter, :jit or :unknown.
    Sample = Struct.new(:frames, :start_ms, :duration_ms, :state, :thread, :labels, :holds_gvl, :engine) do
      alias_method :holds_gvl?, :holds_gvl
    end

    # rubocop:disable Lint/StructNewOverride
    # `kind` is :mark, :span, :gc or :vm. With a `count` above 1, it sums up markers that were folded to save memory.
    Marker = Struct.new(:name, :kind, :thread, :start_ms, :duration_ms, :data, :fiber, :count)

    # `count` is the estimated number of objects that this one stands for.
    Allocation = Struct.new(:frames, :class_name, :count, :time_ms, :thread, :labels)

    # The stack at which a perf counter, such as :page_faults, had risen by `count`.
    Event = Struct.new(:frames, :name, :count, :time_ms, :thread, :labels)
    # rubocop:enable Lint/StructNewOverride

    # Each point is a time in milliseconds and a value.
    Counter = Struct.new(:name, :pid, :points)
  end
end
