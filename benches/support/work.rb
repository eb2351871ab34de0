# frozen_string_literal: true

require "rbconfig"
require "tmpdir"

# What the profilers are timed on. Each does a fixed amount of work.
module Work
  ONE_PAIR = { key: 1 }.freeze

  module_function

  # Under YJIT, work in the block is about 160 Ruby and 270 native frames deep, as a Rails action is.
  def deep(&) = through_c(36) { through_ruby(30, &) }
  def through_c(levels, &block) = levels.zero? ? yield : ONE_PAIR.each { through_c(levels - 1, &block) }
  def through_ruby(levels, &) = levels.zero? ? yield : through_ruby(levels - 1, &)

  # In batches, since YJIT compiles no loop that has already begun.
  def repeat(count, &) = (count / 100).times { 100.times(&) }

  def fib(number) = number < 2 ? number : fib(number - 1) + fib(number - 2)

  # A unit is under 0.1 ms.
  def compute(units) = deep { units.times { fib(20) } }

  # Like `compute`, but successive samples seldom share more than their oldest frames.
  def wander(units) = units.times { through_ruby(rand(8)) { through_c(rand(4)) { compute(1) } } }

  def release_gvl(count, padding)
    File.open("/dev/zero") { |zero| deep { repeat(count) { zero.sysread(1) && padding.times { fib(5) } } } }
  end

  def allocate(count) = deep { repeat(count) { Object.new } }

  def park(count)
    threads = Array.new(count) { Thread.new { sleep } }
    Thread.pass until threads.all?(&:stop?)
  end

  def rdoc(paths = %w[net uri optparse.rb rubygems])
    require "rdoc/rdoc"
    sources = paths.map { File.join(RbConfig::CONFIG["rubylibdir"], _1) }
    Dir.mktmpdir { RDoc::RDoc.new.document(["--quiet", "--output", "#{_1}/html", *sources]) }
  end
end
