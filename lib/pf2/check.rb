# frozen_string_literal: true

require "fileutils"
require_relative "../pf2"
require_relative "check/budget"
require_relative "check/calibration"
require_relative "terminal"

module Pf2
  # Compares a profile with a baseline and with budgets, for `pf2 check` and RakeTask. What it checks is a subject:
  # something that returns a Profile each time it is called.
  class Check
    ARTIFACTS = "tmp/pf2"
    # One in so many allocations is sampled for a budget of objects, unless the options say otherwise.
    ALLOCATIONS = 100

    def initialize(baseline: nil, budgets: [], threshold: nil, runs: 1, machine_factor: nil, artifacts: nil,
                   summary: nil, json: false, options: {})
      { threshold:, runs:, machine_factor: }.compact.each do |name, value|
        next if value.is_a?(Numeric) && value.finite? && value.positive?

        raise ArgumentError, "#{name} must be a number above 0, not #{value.inspect}"
      end
      budgets = budgets.map { |method, limit| Budget.parse(method, limit) }
      @baseline = baseline
      @runs = runs.ceil
      @artifacts = artifacts
      @summary = summary || Options.text("GITHUB_STEP_SUMMARY")
      @rules = { budgets:, threshold:, machine_factor:, json: }
      @options = budgets.any? { _1[:unit] == :objects } ? { allocations: ALLOCATIONS, **options } : options
    end

    # The subject that runs a command, which is a list of words.
    def command(words)
      require_relative "run"
      calibrated do
        run = Run.new(@options, out: File::NULL)
        status = run.call(words)
        profile = run.finish
        raise Error, "#{words.first} failed (#{status}), so nothing was checked" unless status.success?

        profile or raise Error, "#{words.first} started no Ruby that could be profiled"
      end
    end

    # The subject that runs a block in this process.
    def block(&work) = calibrated { Pf2.profile(**@options, &work) }

    # Prints the report, leaves the artifacts, and returns whether the check passed.
    def call(subject)
      baseline = load_baseline
      (1..@runs).each do |run|
        profile = subject.call
        passed, text, markdown, machine_factor = Report.check(profile, baseline, { **@rules, **Terminal.style })
        next Notice.say("run #{run} of #{@runs} failed the check; running again") unless passed || run == @runs

        $stdout.write(text)
        publish(profile, baseline, markdown, machine_factor)
        return passed
      end
    end

    # Of several runs, the baseline is the middle one by duration.
    def update(subject)
      raise ArgumentError, "there is no baseline file to update; name one" unless @baseline

      FileUtils.mkdir_p(File.dirname(@baseline))
      Destination.check(@baseline, :firefox)
      profile = Array.new(@runs) { subject.call }.sort_by { _1.stats[:duration_ms] }.fetch(@runs / 2)
      raise Error, "the profile has no samples, so the baseline was left as it is" if profile.stats[:samples].zero?

      profile.write(@baseline, format: :firefox)
      Notice.say("wrote the baseline #{@baseline}")
    end

    private

    def calibrated(&record)
      lambda do
        profile, milliseconds = Calibration.around(&record)
        Report.calibrated(profile, milliseconds)
      end
    end

    def load_baseline
      raise ArgumentError, "nothing to check: give a baseline or a budget" unless @baseline || @rules[:budgets].any?
      return unless @baseline
      return Profile.load(@baseline) if File.exist?(@baseline)

      raise Error, "the baseline #{@baseline} does not exist; record it with --update, or the rake task's :update"
    end

    def publish(profile, baseline, markdown, machine_factor)
      File.write(@summary, markdown, mode: "ab") if @summary
      return unless @artifacts

      FileUtils.mkdir_p(@artifacts)
      %w[profile.json.gz profile.html].each { profile.write(File.join(@artifacts, _1)) }
      page = baseline && Report.diff_page(baseline, profile, { machine_factor: })
      File.binwrite(File.join(@artifacts, "diff.html"), page) if page
      File.binwrite(File.join(@artifacts, "summary.md"), markdown)
      Notice.say("the profile, its page and the summary are in #{@artifacts}")
    end
  end
end
