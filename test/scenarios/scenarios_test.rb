# frozen_string_literal: true

require "test_helper"
require_relative "../support/scenario"

class ScenariosTest < Pf2::TestCase
  def test_hostile_programs_behave_as_they_do_unprofiled
    scenarios = Scenario.all

    assert_operator scenarios.size, :>=, 22
    assert_empty Scenario.faults(scenarios, jobs: 6).join("\n")
  end

  def test_a_program_that_misbehaves_is_caught
    File.write("#{dir}/crash.rb", "puts 'ok'; $stdout.flush; Process.kill(:KILL, Process.pid)")

    assert_match(/crash.*SIGKILL/, Scenario.new("#{dir}/crash.rb").fault)
  end
end
