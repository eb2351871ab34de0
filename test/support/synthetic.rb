# frozen_string_literal: true

require "json"
require "stringio"

# Profiles made to order. It writes the parts of the stored file that loading reads, and loads them.
#
#   Synthetic.profile do |p|
#     p.sample("main app.rb:1;Post#title post.rb:7;String#+ [c_method]", 30)
#     p.thread("worker").span("job", 20, job: "Mail")
#     p.sample("Mail#perform;Net::SMTP#start smtp.rb:9 [gem net-smtp]", 20, state: :blocked, labels: { job: "Mail" })
#   end
#
# A stack is its frames from the root: an Array, or a String with ";" between them. A frame is
# "NAME[ FILE:LINE][ [KIND[ LIBRARY]]]". Each sample follows the one before, and every thread starts at time zero.
class Synthetic
  FRAME = /\A(?<name>.*?)(?: (?<file>\S+):(?<line>\d+))?(?: \[(?<kind>[a-z_]+)(?: (?<library>\S+))?\])?\z/m
  KINDS = %w[app gem stdlib c_method native note].freeze
  STATES = %i[running gc gvl_wait cpu_wait blocked].freeze
  ENGINES = %i[unknown interpreter jit].freeze
  PID = 100
  STAND_IN = { name: "(no samples)", isMainThread: false, samples: { stack: [], weight: [], length: 0 } }.freeze

  def self.profile(**meta, &) = Pf2::Profile.load(StringIO.new(new(**meta).tap(&).to_json))

  # A web server's profile: `samples` samples on four threads, with a distinct stack for every ten of them.
  def self.random(seed:, samples:)
    random = Random.new(seed)
    profile do |p|
      stacks = p.grow_stacks((samples / 10) + 1, random)
      ["main", "worker 1", "worker 2", "worker 3"].each { p.thread(_1).serve(samples / 4, stacks, random) }
    end
  end

  def initialize(time_mode: :wall, interval_ms: 1, started_at_ms: 1_700_000_000_000, retained: false, notes: [])
    @meta = { time_mode:, interval: nanos(interval_ms), started_at: nanos(started_at_ms), retained: }
    @notes = notes
    @strings, @frames, @stacks, @fields = Array.new(4) { Hash.new { |table, row| table[row] = table.size } }
    @threads = []
    @counters = []
  end

  def thread(name, pid: PID, id: @threads.size + 1, ractor: 0)
    samples = { gap: [], rows: [], labels: [], flags: [], stack: [], weight: [] }
    main = @threads.none? { _1[:pid] == pid }
    @threads << { name:, main:, id:, pid:, ractor:, start: 0, end: 0, samples:, markers: [], allocations: [],
                  events: [] }
    self
  end

  # `more` may give `holds_gvl` (by default, if the state uses the CPU), `engine`, and `after`, a gap in ms.
  def sample(frames, milliseconds, state: :running, labels: {}, **more)
    gap = nanos(more.fetch(:after, 0))
    shown = state == :running ? stack(frames) : stack(["(#{state})"], stack(frames))
    row = [gap, 1, (fields(labels) || -1) + 1, flags(state, more), shown, milliseconds]
    current[:samples].each_value.zip(row) { |column, cell| column << cell }
    current[:end] += gap + nanos(milliseconds)
    self
  end

  # Markers start now, and leave the thread's clock where it is.
  def span(name, milliseconds, **data) = marker(name, :span, milliseconds, data)
  def mark(name, **data) = marker(name, :mark, nil, data)

  def marker(name, kind, milliseconds, data = {})
    add(:markers, @strings[name], kind, current[:end], milliseconds && nanos(milliseconds), fields(data), 0, 1)
  end

  def allocation(frames, class_name, count, labels: {})
    add(:allocations, current[:end], stack(frames), fields(labels), @strings[class_name], count)
  end

  def event(frames, name, count) = add(:events, current[:end], stack(frames), nil, @strings[name.to_s], count)

  # Each point is a time in milliseconds and a value.
  def counter(name, points)
    @counters << { name: @strings[name], pid: PID, points: points.map { |time, value| [nanos(time), value.to_f] } }
    self
  end

  def grow_stacks(count, random)
    method = lambda do
      number = random.rand(2000)
      number.even? ? "Model#step#{number} app/model.rb:#{number + 1}" : "Lib#call#{number} lib.rb:#{number} [gem lib]"
    end
    stacks = [stack(["<main> app.rb:1", *Array.new(20) { method.call }])]
    stacks << stack(Array.new(random.rand(1..4)) { method.call }, stacks.sample(random:)) while stacks.size < count
    stacks
  end

  def serve(samples, stacks, random)
    samples.times.each_slice(50) do |rows|
      labels = { endpoint: %w[posts#index posts#show users#show].sample(random:) }
      span("request", rows.size / 2.0, **labels)
      rows.each do
        state = random.rand < 0.6 ? :running : STATES.sample(random:)
        sample(stacks[(random.rand**2) * stacks.size], random.rand(500_000..1_500_000) / 1e6, state:, labels:)
      end
    end
  end

  def to_json(*)
    threads = @threads.map do |thread|
      samples = thread[:samples].slice(:stack, :weight).merge(length: thread[:samples][:stack].size)
      { name: thread[:name], isMainThread: thread[:main], samples: }
    end
    threads << STAND_IN if threads.empty?
    JSON.generate(meta: { preprocessedProfileVersion: 70 }, shared:, threads:, pf2:)
  end

  private

  def nanos(milliseconds) = (milliseconds * 1_000_000).round
  def current = @threads.last || (thread("main") && @threads.last)
  def add(list, *row) = tap { current[list] << row }

  def flags(state, more)
    holds_gvl = more.fetch(:holds_gvl) { %i[running gc].include?(state) }
    STATES.index(state) + (holds_gvl ? 8 : 0) + (16 * ENGINES.index(more.fetch(:engine, :unknown)))
  end

  def stack(frames, parent = nil)
    return frames if frames.is_a?(Integer)

    (frames.is_a?(String) ? frames.split(";") : frames).reduce(parent) { |caller, text| @stacks[[caller, frame(text)]] }
  end

  def frame(text)
    name, file, line, kind, library = FRAME.match(text).captures
    name, file, library = [name, file, library].map { _1 && @strings[_1] }
    @frames[[name, file, line&.to_i, KINDS.index(kind || "app"), library]]
  end

  def fields(hash) = hash.empty? ? nil : @fields[hash.map { |key, value| [@strings[key.to_s], value(value)] }]

  def value(value)
    case value
    when nil then "nil"
    when true, false then { bool: value }
    when Integer then { integer: value }
    when Float then { float_bits: [value].pack("G").unpack1("Q>") }
    else { text: @strings[value.to_s] }
    end
  end

  # Each frame has a function of its own, and each string is also a source and a resource.
  def shared
    name, source, line, category, resource = Array.new(5) { |column| @frames.keys.map { _1[column] } }
    offsets = @stacks.map { |(parent, _), index| parent ? index - parent : 0 }
    { stringArray: @strings.keys, stackTable: { frame: @stacks.keys.map(&:last), prefixOffset: offsets },
      frameTable: { func: @frames.values, line:, category: },
      funcTable: { name:, source:, resource: resource.map { _1 || -1 } },
      sources: { filename: @strings.values }, resourceTable: { name: @strings.values } }
  end

  def pf2
    processes = @threads.to_h { [_1[:pid], "app.rb"] }
    threads = @threads.map { _1.merge(samples: _1[:samples].except(:stack, :weight)) }
    { version: 1, meta: { **@meta, duration: @threads.map { _1[:end] }.max || 0, ruby: "ruby (synthetic)", processes: },
      own_rows: { strings: @strings.size, frames: @frames.size, stacks: @stacks.size },
      stats:, fields: @fields.keys, threads:, counters: @counters }
  end

  def stats
    rows = @threads.flat_map { _1[:samples][:flags].zip(_1[:samples][:weight]) }
    on_cpu = rows.filter_map { |flags, milliseconds| nanos(milliseconds) if flags % 8 < 2 }
    { samples: rows.size, cpu_samples: on_cpu.size, cpu_time: on_cpu.sum, notes: @notes }
  end
end
