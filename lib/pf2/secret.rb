# frozen_string_literal: true

module Pf2
  # A token or password. It is compared in constant time and never shows in `inspect`.
  class Secret
    def self.random = new(Random.urandom(16).unpack1("H*").to_s)

    def initialize(text)
      @text = text.b.freeze
    end

    def reveal = @text.dup.force_encoding(Encoding::UTF_8)

    def matches?(guess)
      return false unless guess&.bytesize == @text.bytesize

      guess.each_byte.with_index.sum { |byte, index| byte ^ @text.getbyte(index).to_i }.zero?
    end

    def inspect = "#<#{self.class}>"
  end
end
