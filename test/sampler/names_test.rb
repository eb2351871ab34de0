# frozen_string_literal: true

require_relative "sampler_case"

class NamesTest < SamplerCase
  SHAPES = <<~RUBY
    module Before; def wrapped(&) = super; end
    module Mixin; def mixed(&) = wrapped(&); end
    class Post
      prepend Before
      include Mixin
      def self.find(&) = new.nickname(&)
      def title(&block) = [1].map { [1].map { mixed(&block) } }
      alias nickname title
      def wrapped(&) = made(&)
      define_method(:made) { |&block| rescuing(&block) }
      def rescuing
        raise IOError
      rescue IOError
        lone = Object.new
        def lone.single = yield
        lone.single { Class.new { def anonymous = yield }.new.anonymous { yield } }
      end
    end
  RUBY

  JITS.each do |engine, flags|
    define_method(:"test_frames_read_like_the_backtraces_of_ruby_3_4_under_#{engine}") do
      profile, = record_apart(<<~RUBY, flags:)
        #{SHAPES}
        Pf2.profile(native: false) { 50.times { Post.find {} }; Post.find { Calls.compute(40) } }
      RUBY
      frames = profile.samples.find { names(_1).last == "Calls.compute" }.frames.drop_while { _1.name != "Post.find" }

      assert_equal [["Post.find", 6], ["Post#title", 7], ["block in Post#title", 7],
                    ["block (2 levels) in Post#title", 7],
                    ["Mixin#mixed", 2], ["Before#wrapped", 1], ["Post#wrapped", 9], ["block in <class:Post>", 10],
                    ["Post#rescuing", 16], ["single", 15], ["block in Post#rescuing", 16], ["anonymous", 16],
                    ["block (2 levels) in Post#rescuing", 16], ["block (2 levels) in <main>", 20]],
                   frames.select { _1.file == "app.rb" }.map { [_1.name, _1.line] }
    end
  end

  def test_a_jit_compiled_method_that_calls_nothing_is_reported
    profile, = record_apart(<<~RUBY, flags: ["--yjit"])
      def hot(i) = (i -= 1 while i > 0)
      def outer = (Process.pid; hot(100_000))
      100.times { outer }
      Pf2.profile { burn(150) { outer } }
    RUBY
    hot = profile.samples.select { _1.state == :running && names(_1).last == "Object#hot" }
    assert_operator hot.sum(&:duration_ms), :>, 0.9 * total_ms(profile, state: :running)
    assert_operator hot.count { _1.engine == :jit }, :>, 0.9 * hot.size
  end

  def test_frames_of_classes_that_are_gone_keep_their_names
    profile, = record_apart(<<~'RUBY')
      Pf2.profile(native: false) do
        20.times { |i| Class.new { class_eval("def m#{i} = Calls.compute(10)", "gone_#{i}.rb") }.new.send("m#{i}") }
        2.times { [GC.start, GC.compact] }
      end
    RUBY
    # A sample can also land in the evaluated text that defines the method.
    gone = profile.samples.flat_map(&:frames).select { _1.file&.start_with?("gone_") && _1.name != "<compiled>" }.uniq
    assert_operator gone.size, :>=, 15
    gone.each { assert_equal "gone_#{_1.name.delete_prefix("m")}.rb", _1.file }
  end

  def test_deep_stacks_keep_their_root_and_leaf_and_mark_any_cut
    { "dive(n - 1)" => [100, 1000, 8000], "[1].each_entry { dive(n - 1) }" => [100, 1000] }.each do |call, depths|
      depths.each do |depth|
        profile, = record_apart("def dive(n) = n.zero? ? Calls.compute(30) : #{call}\nPf2.profile { dive(#{depth}) }",
                                env: { "RUBY_THREAD_VM_STACK_SIZE" => "4000000" })
        stack = stacks(profile).find { _1.last == "Calls.compute" }

        assert_equal "<main>", stack.first
        assert_equal stack.count("Object#dive") <= depth, stack.include?("(frames left out)")
        assert_operator stack.size, :>=, [depth, 1024].min
        %i[pprof collapsed speedscope html text].each { profile.write(StringIO.new, format: _1) }
      end
    end
  end

  def test_names_in_other_encodings_stay_readable
    profile, = record_apart(<<~'RUBY', env: { "LANG" => "C" })
      eval("def \u8868\u793a = Calls.compute(20)".encode("Shift_JIS"), nil, "bad\xFF.rb".b)
      Pf2.profile { send("\u8868\u793a".encode("Shift_JIS")) }
    RUBY
    assert_includes profile.samples.flat_map(&:frames).map { [_1.name, _1.file] }, ["Object#表示", "bad\uFFFD.rb"]
  end

  def test_files_are_told_apart_by_whose_they_are_and_templates_go_by_their_path
    files = { "/srv/gems/shop/app/a.rb" => [:app, nil],
              "/srv/app/views/_post.html.erb" => [:app, nil],
              "/v/gems/net-http2-0.1.2-x86_64-linux/lib/a.rb" => [:gem, "net-http2"],
              "/v/bundler/gems/my-gem-ab12cd/lib/a.rb" => [:gem, "my-gem"],
              "/usr/lib/ruby/vendor_ruby/puma/a.rb" => [:gem, "puma"],
              "#{RbConfig::CONFIG["rubylibdir"]}/a.rb" => [:stdlib, nil] }
    source = "def _view__12_34 = Calls.compute(30); _view__12_34"
    profile = record { files.each_key { Object.new.instance_eval(source, _1, 1) } }
    frames = profile.samples.flat_map(&:frames).select { files.key?(_1.file) }

    assert_equal files, frames.to_h { [_1.file, [_1.kind, _1.library]] }
    assert_includes frames.map(&:name), "app/views/_post.html.erb"
  end

  { before: "require 'continuation'; Pf2.start", after: "Pf2.start; require 'continuation'" }.each do |time, start|
    define_method(:"test_with_continuations_loaded_#{time}_the_start_stacks_are_read_at_safe_points") do
      profile, = record_apart("$VERBOSE = nil; #{start}; burn(150); Thread.new { sleep 0.1 }.join; Pf2.stop")

      assert_in_epsilon 150, total_ms(profile, under: "Measuring#burn", state: :running), 0.1
      assert_operator total_ms(profile, under: "Kernel#sleep", state: :blocked), :>, 90
      assert_match(/continuation.*safe points/, profile.stats[:notes].join)
    end
  end

  def test_a_ruby_that_pf2_does_not_know_is_sampled_at_safe_points
    profile, = record_apart(<<~RUBY)
      $VERBOSE = nil
      RUBY_VERSION = "9.9.0"
      parked = Thread.new { sleep }
      Pf2.profile { Pf2.label(step: 1) { burn(150) } }
    RUBY
    labelled = profile.samples.select { _1.state == :running && _1.labels == { step: 1 } }
    assert_in_epsilon 150, labelled.sum(&:duration_ms), 0.1
    assert_operator total_ms(profile, under: "Kernel#sleep"), :>, 30
    assert_match(/does not know this Ruby/, profile.stats[:notes].join)
  end
end
