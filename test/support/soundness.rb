# frozen_string_literal: true

require "stringio"

# The one check that every profile must pass, however it was made.
module Soundness
  def assert_sound(profile)
    assert_nil profile.__send__(:flaw)
    file = StringIO.new
    profile.write(file)
    assert_equal profile, Pf2::Profile.load(file.tap(&:rewind)), "it does not load as it was written"
    profile
  end
end
