# frozen_string_literal: true

require "test_helper"
require_relative "../support/watching"

class WatchMethodsTest < Pf2::TestCase
  include Watching

  class Parent
    def inherited_one = 1
  end

  class Kinds < Parent
    attr_reader :attribute

    def self.name = raise("not to be asked")
    def self.build = new
    def plain = hidden
    alias nickname plain
    def unused = 1
    %i[first second].each { |name| define_method(name) { |flag| flag ? name : nil } }
    define_method(:empty) {}
    private :inherited_one

    private

    def hidden = 1
  end

  class Signatures
    def all(first, second = 2, *rest, key:, other: nil, **options, &block)
      [first, second, rest, key, other, options, block]
    end

    def forward(...) = identity(...)
    def identity(value) = value
  end

  def test_every_kind_of_method_is_listed
    watch(Kinds) do
      object = Kinds.build
      [object.plain, object.nickname, object.first(true), object.first(false), object.second(true), object.empty]
    end

    assert_equal({ ".name" => 0, ".build" => 1, "#plain" => 2, "#unused" => 0, "#first" => 2, "#second" => 1,
                   "#empty" => 1, "#hidden" => 2 }, calls)
    assert_equal [["nickname"], "private"], [row("#plain")[:aliases], row("#hidden")[:visibility]]
    assert_equal [[["flag", truth(1, 1)]], [["flag", truth(1, 0)]]], [branches("#first"), branches("#second")]
    assert_equal %w[attribute inherited_one], @figures[:uncounted].map { _1[:name][/\w+\z/] }
  end

  def test_methods_defined_later_and_defined_again
    subject = Class.new { def self.method_added(_name) = nil } # rubocop:disable Lint/MissingSuper
    watch(subject) do
      subject.class_eval { def late = 1 }
      subject.define_singleton_method(:later) { 2 }
      subject.new.late
      subject.remove_method(:late)
      subject.class_eval { def late = 2 }
      2.times { subject.new.late + subject.later }
    end

    late = @figures[:methods].select { _1[:name].end_with?("#late") }
    assert_equal [[1, "replaced"], [2, "public"]], late.map { _1.values_at(:calls, :visibility) }
    assert_equal 2, calls[".later"]
  end

  def test_code_shared_with_an_unwatched_class_counts_only_for_the_watched_one
    watched, other = Array.new(2) { Class.new { def shared(flag) = [1].each { flag ? 1 : 2 } } }
    watch(watched) { [watched.new.shared(true), other.new.shared(false)] }

    assert_equal [1, [["flag", truth(1, 0)]]], [calls["#shared"], branches("#shared")]
  end

  def test_modules_prepended_and_frozen
    tools = Module.new do
      def tool = 1
      module_function :tool
    end
    subject = Class.new { def work = 1 }.prepend(Module.new { def work = super + 1 }).freeze
    watch(tools, subject) { [tools.tool, Object.new.extend(tools).send(:tool), subject.new.work] }

    assert_equal({ "#tool" => 1, ".tool" => 1, "#work" => 1 }, calls)
  end

  def test_classes_of_receivers_arguments_and_results
    child = Class.new(Signatures)
    watch(Signatures, Kinds) do
      Signatures.new.all(1, key: "a")
      child.new.all(1.5, nil, :a, "b", key: "a", other: 1, extra: [])
      [1, 2, BasicObject.new].each { Signatures.new.forward(_1) }
      Kinds.build
    end

    assert_equal({ "first" => { "Float" => 1, "Integer" => 1 }, "second" => { "Integer" => 1, "NilClass" => 1 },
                   "*rest" => { "String" => 1, "Symbol" => 1 },
                   "key:" => { "String" => 2 }, "other:" => { "Integer" => 1, "NilClass" => 1 },
                   "**options" => { "Array" => 1 } }, row("#all")[:arguments].to_h(&:values))
    assert_equal({ "(anonymous)" => 1, "WatchMethodsTest::Signatures" => 1 }, row("#all")[:receivers])
    assert_equal({ "Integer" => 2, "BasicObject" => 1 }, row("#forward")[:results])
    assert_equal({ "singleton(WatchMethodsTest::Kinds)" => 1 }, row(".build")[:receivers])
  end

  def test_a_tally_is_bounded_and_survives_compaction
    watch(Signatures) do
      150.times { Signatures.new.identity(Class.new.new) }
      GC.verify_compaction_references(expand_heap: true, toward: :empty)
      Signatures.new.identity(1)
    end

    assert_equal({ "(anonymous)" => 100, "(other classes)" => 51 }, row("#identity")[:results])
  end
end
