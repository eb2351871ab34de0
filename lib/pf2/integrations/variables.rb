# frozen_string_literal: true

require_relative "../trouble"

# A mistake in a variable is reported, and the program runs all the same.
Pf2::Trouble.contain("start pushing profiles") { Pf2.push if Pf2::Options.text("PF2_PUSH_URL") }
Pf2::Trouble.contain("set up the dump signal") { Pf2.dump_on if Pf2::Options.text("PF2_DUMP_SIGNAL") }
