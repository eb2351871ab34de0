# frozen_string_literal: true

# A forked process that measures on request. Each profiler gets its own, since none can be unloaded and some crash.
class Worker
  MOST_CRASHES = 20

  # Returns the results of each subject, by name. The block runs in the subject's process and returns a lambda, which
  # gets the number of the round. Subjects take turns round by round, so a noisy moment falls on all alike.
  def self.take_turns(subjects, rounds)
    workers = subjects.map { |subject| new(subject.name) { yield subject } }
    subjects.map(&:name).zip(Array.new(rounds) { |round| workers.map { _1.call(round) } }.transpose).to_h
  ensure
    workers&.each(&:close)
  end

  # Likewise, with a new process for every round. The block gets the subject, and returns the result.
  def self.start_afresh(subjects, rounds)
    runs = Array.new(rounds) { take_turns(subjects, 1) { |subject| proc { yield subject } } }
    subjects.to_h { |subject| [subject.name, runs.flat_map { _1[subject.name] }] }
  end

  def initialize(name, &prepare)
    @name = name
    @prepare = prepare
    @crashes = 0
  end

  def call(round)
    @pipe ||= IO.popen("-", "r+") || serve
    @pipe.puts(round)
    Marshal.load(@pipe).tap { raise _1 if _1.is_a?(Exception) } # rubocop:disable Security/MarshalLoad
  rescue EOFError
    close
    puts "  (#{@name} crashed, so a round is repeated)"
    (@crashes += 1) < MOST_CRASHES ? retry : raise
  end

  def close
    # Later workers hold this one's pipe too, so it would never see the end of its input.
    Process.kill(:KILL, @pipe.pid) if @pipe
    @pipe = @pipe&.close
  end

  private

  def serve
    results = $stdout.dup.tap { _1.sync = true }
    [$stdout, $stderr].each { _1.reopen(File::NULL, "w") }
    measure = @prepare.call
    $stdin.each_line { results.write(Marshal.dump(measure.call(_1.to_i))) }
  rescue StandardError, ScriptError => e
    results.write(Marshal.dump(RuntimeError.new("#{@name}: #{e.full_message}")))
  ensure
    exit!
  end
end
