# frozen_string_literal: true

require "pathname"
require "tempfile"
require "test_helper"
require "zlib"
require_relative "examples"

class WriteTest < Pf2::TestCase
  def shop = @shop ||= Examples.shop
  def bytes_of(format) = StringIO.new.tap { shop.write(_1, format:) }.string.b
  def refusal(target) = assert_raises(Pf2::Error) { Pf2::Destination.check(target, nil) }.message

  def test_the_extension_decides_the_format_unless_one_is_given
    { "p.json" => :firefox, "p" => :firefox, "p.pb.gz" => :pprof, "P.FOLDED" => :collapsed, "p.txt" => :text,
      "p.speedscope.json" => :speedscope, "p.html" => :html, "p.pf2prof" => :pf2prof }.each do |name, format|
      shop.write("#{dir}/#{name}")
      assert_equal bytes_of(format), File.binread("#{dir}/#{name}"), name
    end
    shop.write(Pathname("#{dir}/p.json.gz"), format: " Collapsed")
    assert_equal bytes_of(:collapsed), Zlib.gunzip(File.binread("#{dir}/p.json.gz"))
  end

  def test_a_bad_format_or_target_is_an_argument_error
    assert_match(/one of :firefox, :pprof, .*not "svg"/, assert_raises(ArgumentError) { bytes_of(:svg) }.message)
    [nil, 5, "", "a\0b"].each { |target| assert_raises(ArgumentError) { shop.write(target) } }
  end

  def test_an_unwritable_destination_is_refused_in_advance
    File.symlink("nowhere/p.json", "#{dir}/link")
    assert_equal "cannot write #{dir}/no/p.json: its folder does not exist", refusal("#{dir}/no/p.json")
    assert_match(/it is a folder/, refusal(dir))
    ["/proc/p.json", "#{dir}/link", "#{dir}/#{"n" * 300}"].each { assert_match(/no file can be made/, refusal(_1)) }
    assert_match(/it is closed/, refusal(StringIO.new.tap(&:close)))
    File.open(__FILE__) { assert_match(/not open for writing/, refusal(_1)) }

    assert_equal :pprof, Pf2::Destination.check("#{dir}/p.pb.gz", nil).format
    assert_equal ["link"], Dir.children(dir)
  end

  def test_a_file_is_replaced_in_one_step_and_keeps_its_mode_and_links
    File.write("#{dir}/real.json", "old", perm: 0o600)
    File.symlink("real.json", "#{dir}/link.json")
    File.symlink("new.json", "#{dir}/dangling.json")
    File.open("#{dir}/real.json") do |reader|
      %w[link dangling].each { shop.write("#{dir}/#{_1}.json") }
      assert_equal "old", reader.read
    end
    assert_equal([shop, shop], %w[real new].map { Pf2::Profile.load("#{dir}/#{_1}.json") })
    assert_equal 0o600, File.stat("#{dir}/real.json").mode & 0o777
    assert_equal(%w[link link], %w[link dangling].map { File.ftype("#{dir}/#{_1}.json") })
    assert_equal 4, Dir.children(dir).size
  end

  def test_a_write_that_fails_midway_leaves_the_old_file_and_no_other
    shop.write("#{dir}/p.json")
    printed = run_ruby(<<~RUBY)
      trap("XFSZ", "IGNORE")
      Process.setrlimit(:FSIZE, 1000)
      Pf2::Profile.load("p.json").write("p.json") rescue print $!.class, " ", $!.message
    RUBY
    assert_match(/\APf2::Error cannot write .*p.json: File too large/, printed)
    assert_equal shop, Pf2::Profile.load("#{dir}/p.json")
    assert_empty Dir.children(dir).grep(/tmp/)
    assert_match(/No space left/, assert_raises(Pf2::Error) { shop.write("/dev/full") }.message)
  end

  def test_standard_output_keeps_what_is_printed_around_the_profile
    shop.write("#{dir}/p.json")
    printed = run_ruby('puts 1; Pf2::Profile.load("p.json").write("/dev/stdout", format: :collapsed); puts 2')
    assert_equal "1\n#{bytes_of(:collapsed)}2\n", printed
  end

  def test_a_fifo_is_written_through
    File.mkfifo("#{dir}/fifo")
    reader = Thread.new { Pf2::Profile.load("#{dir}/fifo") }
    shop.write("#{dir}/fifo")
    assert_equal [shop, "fifo"], [reader.value, File.ftype("#{dir}/fifo")]
  end

  def test_an_open_file_follows_its_name_and_stays_open
    Tempfile.create(["p", ".json.gz"], dir) do |file|
      shop.write(file)
      assert_equal bytes_of(:firefox), Zlib.gunzip(File.binread(file.path))
      refute_predicate file, :closed?
    end
    Zlib::GzipWriter.open("#{dir}/own.json.gz") { shop.write(_1) }
    assert_equal bytes_of(:firefox), Zlib.gunzip(File.binread("#{dir}/own.json.gz"))
  end

  def test_no_default_encoding_changes_the_bytes
    Examples.hostile.write("#{dir}/名前.json")
    [["-EShift_JIS:UTF-8"], ["-EISO-8859-1:UTF-8"], []].each do |flags|
      run_ruby(<<~RUBY, flags:, env: { "LC_ALL" => "C" })
        profile = Pf2::Profile.load("名前.json".b)
        %w[a.json a.json.gz].each { |name| File.open(name, "w") { profile.write(_1) } }
        profile.write("\\xff.json".b)
      RUBY
      ["a.json", "a.json.gz", "\xff.json"].each { assert_equal Examples.hostile, Pf2::Profile.load("#{dir}/#{_1}") }
    end
  end

  def test_loading_merging_and_writing_work_in_a_signal_handler
    shop.write("#{dir}/p.json")
    run_ruby(<<~RUBY)
      trap("USR1") { Pf2::Profile.merge([Pf2::Profile.load("p.json")]).write("q.json") && exit }
      Process.kill("USR1", $$)
      sleep
    RUBY
    assert_equal shop.samples, Pf2::Profile.load("#{dir}/q.json").samples
  end
end
