# frozen_string_literal: true

require "net/http"
require "stringio"
require "timeout"

module Pf2
  class Push
    # Speaks to Pyroscope's /ingest endpoint.
    class Uploader
      TIMEOUT_SECONDS = 10
      WORTH_RETRYING = [408, 429, *500..599].freeze

      def initialize(target)
        @target = target
        @headers = {
          "content-type" => "application/octet-stream", "user-agent" => "pf2/#{VERSION}",
          "accept-encoding" => "identity", "authorization" => target.authorization, "x-scope-orgid" => target.tenant
        }.compact
      end

      def pack(profile, from, to)
        pprof = StringIO.new(String.new)
        Requests.pool(profile).write(pprof, format: :pprof)
        Outbox::Parcel.new(pprof.string, from, to)
      end

      # Returns nil if the server took the profile, and otherwise a Failure.
      def call(parcel)
        # One limit for the whole exchange: Net::HTTP's own are per read, and a server can trickle.
        Timeout.timeout(TIMEOUT_SECONDS) do
          connection.start { |http| http.request(post(parcel)) { |response| break verdict(response) } }
        end
      rescue StandardError => e
        Outbox::Failure.new(e.is_a?(Timeout::Error) ? "no answer in #{TIMEOUT_SECONDS} s" : e.message, false)
      end

      def inspect = "#<#{self.class}>"

      private

      def connection
        Net::HTTP.new(@target.host.delete("[]"), @target.port).tap do |http|
          http.use_ssl = @target.tls?
          http.ca_file = @target.ca_file
        end
      end

      def post(parcel)
        query = URI.encode_www_form(name: @target.series, from: parcel.from, until: parcel.to, format: "pprof",
                                    spyName: "pf2")
        Net::HTTP::Post.new("#{@target.path}?#{query}", @headers).tap { _1.body = parcel.pprof }
      end

      def verdict(response)
        return if response.is_a?(Net::HTTPSuccess)

        reason = @target.redact(response.enum_for(:read_body).first.to_s.dup.force_encoding(Encoding::UTF_8).scrub)
        status = response.code.to_i
        Outbox::Failure.new("HTTP #{status} #{reason[0, 300]}".strip, !WORTH_RETRYING.include?(status))
      end
    end
  end
end
