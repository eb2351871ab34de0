# frozen_string_literal: true

module Pf2
  # What the API does without the extension: code that is annotated for profiling runs as if it were not.
  module StandIns
    def label(**labels) = yield labels
    def late_label(**labels) = yield labels
    def span(_name, **data) = yield data
    def begin_span(_name, **) = nil
    def end_span = nil
    def mark(_name, **) = nil
    def count(_name, _value) = nil

    def watch(*, **) = StandIns.refuse

    def self.refuse = raise(Error, "pf2 cannot profile here: #{Extension.obstacle}")
  end

  # Every way of starting a profile makes one of these.
  class Recorder
    def initialize(_options) = StandIns.refuse
  end
end

Pf2.singleton_class.prepend Pf2::StandIns
