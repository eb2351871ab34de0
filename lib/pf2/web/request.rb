# frozen_string_literal: true

require_relative "response"

module Pf2
  module Web
    # The first line of an HTTP request. No route needs a header or a body.
    class Request
      LINE = %r{\A(?<verb>[A-Z]+) /(?<token>[^/?\s]*)(?:/(?<path>[^?\s]*))?(?:\?(?<query>\S*))? HTTP/1\.[01]\r?\n}

      # `path` is what follows "/TOKEN/", and nil when that slash is missing.
      attr_reader :verb, :token, :path, :params

      def initialize(head)
        line = LINE.match(head) or raise Refusal.new(400, "This is not an HTTP request.")
        @verb, @token, @path = line.values_at(:verb, :token, :path)
        @params = line[:query].to_s.split("&").to_h do |pair|
          name, _, value = pair.partition("=")
          [unescape(name), unescape(value)]
        end
      end

      private

      def unescape(text)
        bytes = text.b.tr("+", " ").gsub(/%\h\h/) { _1.delete("%").hex.chr }
        bytes.force_encoding(Encoding::UTF_8).scrub
      end
    end
  end
end
