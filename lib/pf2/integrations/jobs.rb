# frozen_string_literal: true

require_relative "queries"

module Pf2
  module Integrations
    # Labels the samples of a background job, and adds a span for it.
    module Jobs
      def self.track(job, &)
        outer = Thread.current[:pf2_job]
        # Active Job on Sidekiq announces each job twice.
        return yield if job == outer

        Thread.current[:pf2_job] = job
        Queries.start_counting
        Pf2.label(job:) { Pf2.span("job", job:, &) }
      ensure
        Thread.current[:pf2_job] = outer
      end

      # Covers Sidekiq's own work for the job too: its logging, retries and middleware.
      module SidekiqProcessor
        def dispatch(job, *)
          Pf2.recording? ? Jobs.track((job["wrapped"] || job["class"]).to_s) { super } : super
        end
      end
    end
  end
end
