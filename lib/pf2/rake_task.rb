# frozen_string_literal: true

require "rake"
require "rake/tasklib"
require "shellwords"
require_relative "check"

module Pf2
  # Defines the task NAME, which fails when a command or block has got slower, and NAME:update, which records its
  # baseline.
  #
  #   Pf2::RakeTask.new(:perf) do |t|
  #     t.command = "ruby bench/report.rb"
  #     t.baseline = "bench/report.json.gz"
  #   end
  class RakeTask < Rake::TaskLib
    SETTINGS = %i[baseline budgets threshold runs machine_factor artifacts summary options].freeze

    attr_accessor :command, :baseline, :budgets, :threshold, :runs, :machine_factor, :artifacts, :summary, :options

    def initialize(name = :pf2)
      super()
      @budgets = {}
      @options = {}
      @artifacts = File.join(Check::ARTIFACTS, name.to_s.tr(":", "-"))
      yield self if block_given?
      desc "Fail if the profile is slower than its baseline or budgets"
      task(name) { with_check { |check, subject| check.call(subject) or abort "#{name} failed" } }
      desc "Record the baseline of #{name}"
      task("#{name}:update") { with_check { |check, subject| check.update(subject) } }
    end

    # Sets a block to profile, in place of a command.
    def profile(&block) = @block = block

    private

    def with_check
      raise Error, "a Pf2::RakeTask needs either `command =` or `profile { }`" unless [command, @block].one?

      check = Check.new(**SETTINGS.to_h { [_1, public_send(_1)] }.compact)
      yield check, @block ? check.block(&@block) : check.command(words)
    end

    def words = command.is_a?(String) ? Shellwords.split(command) : command
  end
end
