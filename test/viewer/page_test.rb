# frozen_string_literal: true

require "test_helper"
require "support/synthetic"

# Writes the pages that page_checks.js then uses in Chromium.
class PageTest < Pf2::TestCase
  MARKUP = "</script><b>x</b><!--<script>"
  RENDER = "<main> shop.rb:1;Shop#render shop.rb:3"
  QUERY = "#{RENDER};Db.query db.rb:1 [gem db];Db.exec db.rb:3 [gem db];Db.read db.rb:5 [gem db];recv [native]".freeze

  def test_the_page_works_in_chromium
    File.write("#{dir}/shop.rb", "\uFEFFShop.render\r\ndef render\r\n  price # #{MARKUP}\r\nend\r\n")
    Dir.chdir(dir) { pages.each { |name, html| File.write("#{name}.html", html) } }
    result = run_command("node", "#{__dir__}/page_checks.js", limit: 300)

    assert_predicate result.status, :success?, result.out + result.err
  end

  def test_source_text_is_embedded_only_on_request
    File.write("#{dir}/secret.rb", "password = 'hunter2'\n#{"\n" * 20}far_from_any_sample\n")
    File.mkfifo("#{dir}/pipe.rb")
    profile = Synthetic.profile { _1.sample("a #{dir}/secret.rb:1;b #{dir}/pipe.rb:1;c #{dir}/gone.rb:1", 1) }
    page = Pf2::Page.render(profile, sources: true)

    assert_includes page, "hunter2"
    refute_includes page, "far_from_any_sample"
    refute_includes Pf2::Page.render(profile), "hunter2"
  end

  def test_profiles_of_different_clocks_are_not_compared
    wall, cpu = %i[wall cpu].map { |time_mode| Synthetic.profile(time_mode:) { _1.sample("a", 1) } }

    assert_match(/cannot be compared/, assert_raises(Pf2::Error) { Pf2::Page.diff(wall, cpu) }.message)
  end

  private

  def pages
    profiles = { shop:, markup:, deep:, empty: Synthetic.profile { nil }, real: Pf2.profile { burn(60) } }
    profiles.transform_values { Pf2::Page.render(_1, sources: true) }
            .merge(diff: Pf2::Page.diff(run_of(slower: 200, removed: 300), run_of(slower: 900, added: 100)))
  end

  def shop
    Synthetic.profile do |p|
      serve(p.thread("main"))
      p.thread("worker").sample("Job#run job.rb:2", 100, state: :gvl_wait)
      p.sample("Job#run job.rb:2;Job#run job.rb:4;Job#run job.rb:2", 100, state: :blocked, labels: { job: "Job" })
      p.thread("reaper").sample("Thread::Queue#pop [c_method]", 200, state: :blocked)
      p.counter("queue depth", [[0, 3], [100, 7]])
    end
  end

  def serve(main)
    main.span("checkout", 100, cart: 7).allocation(RENDER, "String", 500).event(RENDER, :page_faults, 64)
    main.sample("#{RENDER};Shop#price shop.rb:9", 75, labels: { endpoint: "cart" }, engine: :jit)
    main.sample("#{RENDER};Shop#price shop.rb:9", 25, labels: { endpoint: "cart" }, engine: :interpreter)
    main.mark("cache miss").allocation(RENDER, "Array", 200)
    main.sample(QUERY, 60, state: :blocked, labels: { endpoint: "list" })
    main.marker("GC", :gc, 40).sample(RENDER, 40, state: :gc)
  end

  def markup
    Synthetic.profile(notes: [MARKUP]) do |p|
      p.thread(MARKUP).span(MARKUP, 10, MARKUP => MARKUP).counter(MARKUP, [[0, 1]])
      p.sample(["#{MARKUP} #{MARKUP}:1 [gem #{MARKUP}]", "red\e[31m"], 10, labels: { MARKUP => MARKUP })
    end
  end

  def deep = Synthetic.profile { _1.sample([*Array.new(8000, "down a.rb:1"), "bottom a.rb:2"], 10) }

  def run_of(times)
    Synthetic.profile do |p|
      { steady: 500, **times }.each { |name, time| time.times { p.sample("<main> a.rb:1;#{name} a.rb:2", 1) } }
    end
  end
end
