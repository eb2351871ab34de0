# frozen_string_literal: true

module Pf2
  module Web
    # What a route answers.
    class Response
      REASONS = {
        200 => "OK", 204 => "No Content", 308 => "Permanent Redirect", 400 => "Bad Request", 404 => "Not Found",
        405 => "Method Not Allowed", 409 => "Conflict", 431 => "Request Header Fields Too Large",
        500 => "Internal Server Error"
      }.freeze

      # The token is in every URL, so no URL may be cached or sent on as a referrer.
      PRIVATE = {
        "cache-control" => "no-store", "referrer-policy" => "no-referrer", "x-content-type-options" => "nosniff",
        "connection" => "close"
      }.freeze

      def self.html(body) = new(body, type: "text/html; charset=utf-8")
      def self.text(body, status: 200) = new("#{body}\n", status:)

      def self.download(body, name:)
        disposition = %(attachment; filename="#{name.gsub(/[^\w.-]/, "_")}")
        new(body, type: "application/octet-stream", headers: { "content-disposition" => disposition })
      end

      attr_reader :status, :headers, :body

      def initialize(body, status: 200, type: "text/plain; charset=utf-8", headers: {})
        @body = body
        @status = status
        @headers = { "content-type" => type, "content-length" => body.bytesize.to_s }.merge(PRIVATE, headers)
      end

      def head
        lines = ["HTTP/1.1 #{status} #{REASONS[status]}", *headers.map { |name, value| "#{name}: #{value}" }]
        "#{lines.join("\r\n")}\r\n\r\n"
      end
    end

    # Raised by a route, or while reading a request, to answer with a status and a sentence.
    class Refusal < StandardError
      attr_reader :status

      def initialize(status, message)
        super(message)
        @status = status
      end
    end
  end
end
