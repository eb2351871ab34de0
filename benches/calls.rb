# frozen_string_literal: true

# What a signal, an annotation and the middleware cost: ruby --yjit benches/calls.rb [WORD OF A TITLE]

require_relative "support/bench"
require_relative "support/work"
require "pf2/middleware"

include Bench # rubocop:disable Style/MixinUsage

def handler_us(**options, &)
  runs = Array.new(5) { Pf2.profile(interval_ms: 1, **options, &).stats }
  median(runs.map { _1[:capture_time_ms] * 1000 / _1[:samples] })
end

section "Microseconds in the handler, 160 Ruby and 270 native frames deep" do
  target "a typical sample", handler_us { Work.compute(20_000) }, 2
  target "a stack unlike the last", handler_us { Work.wander(20_000) }, 8
  row "a typical sample, native: false", format("%.2f", handler_us(native: false) { Work.compute(20_000) })
  row "a stack of a few frames", format("%.2f", handler_us { 20_000.times { Work.fib(20) } })
end

def bare_yield = yield

APP = Pf2::Middleware.new(->(_env) { [200, {}, []] })
ANNOTATIONS = {
  "span" => -> { Pf2.span("render") {} },
  "span with data" => -> { Pf2.span("render", view: "posts/index") {} },
  "begin_span and end_span" => -> { Pf2.begin_span("render") || Pf2.end_span },
  "mark" => -> { Pf2.mark("miss") },
  "count" => -> { Pf2.count("depth", 3) },
  "label" => -> { Pf2.label(endpoint: "posts#index") {} },
  "middleware" => -> { APP.call({ "REQUEST_METHOD" => "GET" }).last.then { _1.close if _1.respond_to?(:close) } }
}.freeze

# All threads' CPU time, so with what the helper thread does about the calls.
def call_ns(count, call) = cpu_ms { Work.repeat(count) { call.call } } * 1e6 / count
def typical_ns(call) = median(Array.new(9) { call_ns(100_000, call) })
def recording = Pf2.start.then { yield.tap { Pf2.stop } }

section "Nanoseconds for a call, beyond a bare yield" do
  base = typical_ns(-> { bare_yield {} })
  row "", "not recording", "recording", "10 times as many"
  costs = ANNOTATIONS.to_h do |name, call|
    times = [typical_ns(call), recording { typical_ns(call) }, recording { call_ns(1_000_000, call) }].map { _1 - base }
    row name, *times.map(&:round)
    [name, times]
  end
  target "a span, not recording", costs["span"][0], 30
  target "a span, recording", costs["span"][1], 150
end
