# frozen_string_literal: true

require_relative "../secret"

module Pf2
  class Push
    # Where profiles go and under which names, checked against Pyroscope's rules so that a mistake shows at start.
    class Target
      SETTINGS = %i[url app tags user password tenant ca_file].freeze
      URL = %r{\A(?<scheme>https?)://(?:(?<login>[^/?\#]*)@)?(?<host>[\w.-]+|\[[\h:.]+\])(?::(?<port>\d{1,5}))?
               (?<path>/[\w./~%-]*)?\z}xi
      APP = [%r{\A[\w./-]+\z}, "letters, digits and _ . / -"].freeze
      TAG_NAME = [/\A(?!__)[a-z_][\w.]{0,1023}\z/i, "letters, digits, _ and ., starting with a letter"].freeze
      TAG_VALUE = [/\A[^,}[:cntrl:]]{1,2048}\z/, "up to 2,048 characters other than , and }"].freeze
      TENANT = [/\A(?!\.\.?\z)[\w!.*'()-]{1,150}\z/, "up to 150 letters, digits and ! - _ . * ' ( )"].freeze

      attr_reader :host, :port, :path, :series, :tenant, :ca_file

      # What is not given comes from PF2_PUSH_URL, PF2_PUSH_APP and so on.
      def initialize(**given)
        settings = SETTINGS.to_h { [_1, given[_1] || Options.text("PF2_PUSH_#{_1.upcase}")] }
        login = locate(settings[:url].to_s.strip)
        @login = credentials(settings[:user], settings[:password]) || login
        @series = "#{check("app", settings[:app], *APP)}{#{tags(settings[:tags])}}"
        @tenant = settings[:tenant]&.then { check("tenant", _1, *TENANT) }
        @ca_file = settings[:ca_file]&.then { readable(_1) }
      end

      def tls? = @scheme == "https"
      def authorization = @login && "Basic #{[@login.reveal].pack("m0")}"
      def to_s = "#{@scheme}://#{host}:#{port}#{path}"

      # A proxy's error page may quote the request that it refused.
      def redact(text)
        secrets = @login ? [authorization.to_s.split.last, @login.reveal.partition(":").last] : []
        secrets.compact.reject(&:empty?).reduce(text) { |rest, secret| rest.gsub(secret, "[hidden]") }
      end

      private

      # Returns the login that the URL holds, if any. No message quotes the URL, for that reason.
      def locate(url)
        parts = URL.match(url) or
          raise ArgumentError, "url (PF2_PUSH_URL) must be Pyroscope's address, such as http://localhost:4040"
        @scheme = parts[:scheme].to_s.downcase
        @host = parts[:host].to_s
        @port = parts[:port]&.to_i || (tls? ? 443 : 80)
        @path = "#{parts[:path].to_s.chomp("/").delete_suffix("/ingest")}/ingest"
        parts[:login]&.then { |login| Secret.new(login.b.gsub(/%\h\h/) { _1.delete("%").hex.chr }) }
      end

      def credentials(user, password)
        return Secret.new("#{user}:#{password}") if user && password

        raise ArgumentError, "user (PF2_PUSH_USER) and password (PF2_PUSH_PASSWORD) go together" if user || password
      end

      def tags(tags)
        tags = tags.split(",").grep(/\S/).map { _1.split("=", 2) } if tags.is_a?(String)
        pairs = tags.to_a.map do |name, value|
          "#{check("a tag's name", name, *TAG_NAME)}=#{check("the tag #{name}", value, *TAG_VALUE)}"
        end
        pairs.join(",")
      end

      def check(name, value, pattern, rule)
        text = value.to_s.scrub.strip
        pattern.match?(text) ? text : raise(ArgumentError, "#{name} must be made of #{rule}, not #{value.inspect}")
      end

      def readable(file)
        File.readable?(file) ? File.expand_path(file) : raise(ArgumentError, "ca_file #{file} cannot be read")
      end
    end
  end
end
