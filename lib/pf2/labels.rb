# frozen_string_literal: true

# Labels tag the samples of one fiber.
module Pf2
  class << self
    # Tags this fiber's samples for as long as the block runs. Inner labels add to outer ones.
    def label(**labels)
      scope = Tracker.new_labels(labels, false)
      Tracker.enter_labels(scope)
      yield
    ensure
      Tracker.leave_labels(scope, nil) if scope
    end

    # Like `label`, for values that are known only later: what the block leaves in the Hash holds for all its samples.
    def late_label(**labels)
      scope = Tracker.new_labels(labels, true)
      Tracker.enter_labels(scope)
      yield labels
    ensure
      Tracker.leave_labels(scope, labels) if scope
    end
  end
end
