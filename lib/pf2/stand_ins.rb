# frozen_string_literal: true

module Pf2
  # What pf2 does without its extension. These are prepended, so they win whatever is loaded later.
  module StandIns
    def self.refuse = raise(Error, "pf2 cannot profile here: #{Extension.obstacle}")

    # Code that is annotated for profiling runs as if it were not.
    module Annotations
      def label(**labels) = yield labels
      def late_label(**labels) = yield labels
      def span(_name, **data) = yield data
      def begin_span(_name, **) = nil
      def end_span = nil
      def mark(_name, **) = nil
      def count(_name, _value) = nil
      def recording? = false
    end

    # Rack middleware that only calls the app.
    module PassThrough
      def initialize(app, *) = @app = app
      def call(env) = @app.call(env)
    end

    # A module whose methods raise, saying why.
    def self.refusing(*names) = Module.new { names.each { define_method(_1) { |*| StandIns.refuse } } }
  end

  # rubocop:disable Lint/EmptyClass
  class Middleware; end
  class Profile; end
  class Recorder; end
  # rubocop:enable Lint/EmptyClass
end

Pf2.singleton_class.prepend Pf2::StandIns::Annotations, Pf2::StandIns.refusing(:watch)
Pf2::Middleware.prepend Pf2::StandIns::PassThrough
Pf2::Profile.singleton_class.prepend Pf2::StandIns.refusing(:load, :_load, :format_for)
Pf2::Recorder.prepend Pf2::StandIns.refusing(:initialize)
