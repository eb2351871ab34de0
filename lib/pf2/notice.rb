# frozen_string_literal: true

module Pf2
  # Messages from inside a profiled program. They go to the real standard error, since the program may have replaced
  # `$stderr` or made warnings raise, and failing to write one is not the program's problem.
  module Notice
    def self.say(text)
      STDERR.write("pf2: #{text.chomp}\n") # rubocop:disable Style/GlobalStdStream
    rescue IOError, SystemCallError, EncodingError
      nil
    end
  end
end
