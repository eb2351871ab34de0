# frozen_string_literal: true

require "test_helper"

class OptionsTest < Pf2::TestCase
  def test_missing_and_nil_options_take_their_defaults
    options = Pf2::Options.check(interval_ms: nil, event: :cycles)

    assert_equal [:wall, 4, :all, true, 64, [:cycles]],
                 options.values_at(:time_mode, :interval_ms, :threads, :children, :max_memory_mb, :event)
  end

  def test_a_bad_option_is_refused_with_the_valid_values
    {
      { time_mode: "cpu" } => /time_mode must be one of :wall, :cpu, :process_cpu, not "cpu"/,
      { interval_ms: 0.01 } => /from 0.1 to 1000/, { interval_ms: Float::NAN } => /not NaN/,
      { interval_ms: "4" } => /a number/, { threads: [] } => /Array of Threads/, { threads: [1] } => /Threads/,
      { native: 1 } => /true or false/, { max_memory_mb: 1.5 } => /whole number/, { history: -1 } => /history/,
      { event: %i[cycles bogus] } => /:page_faults/, { retained: true } => /needs the allocations/,
      { period: 10 } => /needs the event/, { interval: 1 } => /unknown option :interval.*interval_ms/
    }.each do |options, message|
      assert_match message, assert_raises(ArgumentError) { Pf2::Session.new(**options) }.message
    end
  end

  def test_variables_are_read_as_people_type_them
    {
      time_mode: { " CPU\r" => :cpu, ":cpu" => :cpu, '"process-cpu"' => :process_cpu },
      interval_ms: { "1" => 1, "010" => 10, ".5" => 0.5, "2 MS" => 2, "100us" => 0.1, "1s" => 1000 },
      history: { "90" => 90, "5m" => 300 }, max_memory_mb: { "128MB" => 128, "1g" => 1024 },
      native: { "No" => false, "0" => false, "'true'" => true, "ON" => true }, allocations: { "1_000" => 1000 },
      event: { "page-faults, Cycles" => %i[page_faults cycles] }, threads: { "main" => [Thread.main], "ALL" => :all }
    }.each do |name, spellings|
      spellings.each do |text, value|
        assert_equal({ name => value }, Pf2::Options.from_env("PF2_#{name.upcase}" => text), text)
      end
    end
  end

  def test_a_blank_variable_is_unset
    assert_empty Pf2::Options.from_env("PF2_TIME_MODE" => " ", "PF2_HISTORY" => '""')
    assert_equal [false, false, true], ["", "false", "sure"].map { Pf2::Options.on?("X", "X" => _1) }
  end

  def test_an_unclear_variable_is_refused_by_its_name
    [%w[PF2_INTERVAL_MS 1,000], %w[PF2_INTERVAL_MS 1.2.3], %w[PF2_INTERVAL_MS 1e999999999], %w[PF2_HISTORY 5ms],
     %w[PF2_NATIVE maybe], ["PF2_TIME_MODE", "\xFF"], ["PF2_INTERVAL_MS", "\xFF"]].each do |variable, text|
      error = assert_raises(ArgumentError) { Pf2::Options.from_env(variable => text) }

      assert_match(/\A#{variable} must be /, error.message)
    end
  end

  def test_options_survive_the_environment
    options = { time_mode: :cpu, interval_ms: 0.25, native: false, event: %i[cycles branches], threads: [Thread.main] }

    assert_equal options, Pf2::Options.from_env(Pf2::Options.to_env(options))
  end
end
