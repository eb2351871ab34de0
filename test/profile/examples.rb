# frozen_string_literal: true

require "support/synthetic"

# Small profiles whose figures the tests know.
module Examples
  MAIN = "<main> app.rb:1"
  HOSTILE_NAMES = ["semi;colon", "new\nline 5", "\e[31mred\u009B", "</script><b>", "日本語#挨拶"].freeze

  module_function

  # fixtures/version-1.json holds this profile.
  def shop
    Synthetic.profile(notes: ["A note."]) do |p|
      p.span("request", 62.5, endpoint: "cart#show", status: 200, ratio: 0.25, cached: false, type: nil)
      serve(p, { endpoint: "cart#show" })
      p.mark("cache miss").allocation("#{MAIN};Cart#total cart.rb:7", "Array", 500)
      p.event("#{MAIN};Cart#total cart.rb:7", :page_faults, 64).counter("queue depth", [[1, 3], [40, 7.5]])
      p.thread("worker", pid: 101, ractor: 2).sample("Job#run job.rb:2;Set#add set.rb:9 [stdlib]", 10, after: 5)
      p.sample("Job#run job.rb:3", 7, state: :gvl_wait).sample("Job#run job.rb:3", 3, state: :cpu_wait)
    end
  end

  def serve(builder, labels)
    builder.sample("#{MAIN};Cart#total cart.rb:7;Hash#[] [c_method];rb_hash_aref [native libruby.so]", 12, labels:)
    builder.sample("#{MAIN};Cart#total cart.rb:8", 8, labels:, engine: :jit)
    builder.sample("#{MAIN};Cart#total cart.rb:8", 2.5, labels:, state: :gc)
    builder.sample("#{MAIN};Mysql2::Client#query client.rb:3 [gem mysql2]", 40, labels:, state: :blocked)
    builder.sample("(unsampled) [note]", 0.5)
  end

  def hostile
    Synthetic.profile do |p|
      p.thread(HOSTILE_NAMES.join)
      HOSTILE_NAMES.each { p.span(_1, 1, _1 => _1).sample([MAIN, _1], 2, labels: { _1 => _1 }) }
    end
  end

  # The time under each function, by Profile#samples.
  def totals(samples)
    samples.each_with_object(Hash.new(0)) do |sample, totals|
      sample.frames.map(&:name).uniq.each { totals[_1] += sample.duration_ms }
    end
  end
end
