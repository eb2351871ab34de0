# frozen_string_literal: true

require_relative "programs"

# For tests of programs that fork, spawn and exec. Such a program calls `work_NAME(ms)`, which computes under a frame of
# that name and logs the CPU time that it took, so that a profile can be held to each piece of work exactly once.
module Families
  WORK = File.expand_path("work.rb", __dir__)
  # At an interval under the tick, so much of the time that booting spent in the kernel can go to the code after it.
  KERNEL_BACKLOG_MS = 33

  def scratch = "#{dir}/tmp".tap { FileUtils.mkdir_p(_1) }

  def write_program(source, name: "app.rb") = File.write("#{dir}/#{name}", "require #{WORK.dump}\n#{source}")

  def family_env = { "TMPDIR" => scratch, "WORK_LOG" => "#{dir}/.work", "PF2_INTERVAL_MS" => "1" }

  def run_auto(source, env: {}, flags: [])
    write_program(source)
    env = family_env.merge({ "RUBYOPT" => "-rpf2/auto", "PF2_OUT" => "out.json" }, env)
    run_command(RbConfig.ruby, *flags, "app.rb", env:)
  end

  def run_plain(source)
    write_program(source)
    run_command(RbConfig.ruby, "-rpf2", "app.rb", env: family_env).tap { assert_succeeded(_1) }
  end

  def load_profile(name = "out.json") = Pf2::Profile.load(File.expand_path(name, dir))

  def assert_succeeded(result) = assert_predicate(result.status, :success?, result.err)

  def logged_ms(name)
    File.readlines("#{dir}/.work").map(&:split).sum { |logged, ms| logged == name.to_s ? Float(ms) : 0 }
  end

  def work_ms(profile, name) = total_ms(profile, under: /\bwork_#{name}\z/, state: %i[running gc])

  # The profile has this work once and no other work at all.
  def assert_work(profile, *names)
    found = profile.samples.flat_map { |sample| sample.frames.filter_map { _1.name[/\bwork_(\w+)\z/, 1]&.to_sym } }

    assert_equal names.sort, found.uniq.sort
    names.each do |name|
      logged = logged_ms(name)
      expected = (0.55 * logged)..[1.45 * logged, logged + KERNEL_BACKLOG_MS].max
      assert_includes expected, work_ms(profile, name), "time in work_#{name}"
    end
  end

  # The test's folder holds these files, apart from programs, and the temporary folder is empty.
  def assert_files(*names)
    assert_equal names.sort, Dir["*", base: dir].grep_v(/\.rb\z|\Atmp\z|\AGemfile/).sort
    assert_empty Dir.children(scratch)
  end

  def wait_until(what)
    6000.times { (value = yield) ? (return value) : sleep(0.01) }
    flunk "gave up waiting for #{what}"
  end

  def wait_for_file(pattern) = wait_until(pattern) { Dir[pattern, base: dir].first }
end
