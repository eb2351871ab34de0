# frozen_string_literal: true

require "test_helper"
require "support/importers"
require "support/pyroscope"
require "support/servers"
require "pf2/push"
require "webrick/https"

class PushTest < Pf2::TestCase
  include Importers
  include Servers

  def pyroscope(**) = @pyroscope ||= Pyroscope.new(**)
  def push(**) = @push = Pf2.push(url: pyroscope.url, app: "shop", every: 0.1, **)

  def teardown
    @pyroscope&.close
    capture_subprocess_io { @push&.stop }
    super
  end

  # What the real pprof makes of all the uploads together.
  def uploaded(*flags)
    files = pyroscope.uploads.each_with_index.map do |upload, index|
      "#{dir}/#{index}.pb.gz".tap { File.binwrite(_1, upload.pprof) }
    end
    pprof(files.pop, *flags, *files)
  end

  def test_each_forked_worker_pushes_its_own_time_once_as_the_variables_say
    env = { "PF2_PUSH_URL" => " #{pyroscope(login: "123:p@ss").url}/\r", "PF2_PUSH_APP" => '"shop.web"',
            "PF2_PUSH_TAGS" => "env=prod, region = eu west,", "PF2_PUSH_USER" => "123", "PF2_PUSH_PASSWORD" => "p@ss",
            "PF2_PUSH_TENANT" => "team-a", "PF2_PUSH_EVERY" => "0.2s" }
    started = Time.now.to_i
    run_ruby(<<~RUBY, flags: ["-rpf2/integrations"], env:)
      def boot = burn(200)
      def work = Pf2.label(endpoint: "cart", pf2_request: 7) { burn(300) }
      boot
      fork { work }
      fork { work; exit! }
      Process.waitall
    RUBY

    uploads = pyroscope.uploads
    assert_equal [["shop.web", { "env" => "prod", "region" => "eu west" }, "team-a"]],
                 uploads.map { [_1.app, _1.tags, _1.tenant] }.uniq
    assert(uploads.all? { _1.from.between?(started, _1.to) && _1.to <= Time.now.to_i })
    top = uploaded("-top", "-unit=ms", "-sample_index=cpu")
    { "boot" => 200, "work" => 600 }.each do |name, ms|
      assert_in_epsilon ms, Float(top[/([\d.]+)ms +\S+% +Object##{name}$/, 1]), 0.1
    end
    tags = uploaded("-tags")
    assert_match(/endpoint:.*cart/m, tags)
    refute_match(/pf2_request|pid:|thread:/, tags)
  end

  def test_retries_back_off_and_lose_nothing
    pyroscope(script: [503, 429, 500, 503])
    _, err = capture_subprocess_io { push.then { |pusher| eventually { pusher.stats[:sent] >= 5 } } }

    assert_equal({ dropped: 0, failures: 4 }, @push.stats.slice(:dropped, :failures))
    assert_operator pyroscope.attempts[4] - pyroscope.attempts[3], :>=, 0.4
    assert_equal 1, err.scan("HTTP 503 as scripted").size
  end

  def test_a_refused_profile_is_dropped_and_credentials_are_never_shown
    url = pyroscope(login: "user:right").url.sub("//", "//user:hunter%32@")
    _, err = capture_subprocess_io { push(url:).then { |pusher| eventually { pusher.stats[:dropped] >= 2 } } }

    assert_includes err, "HTTP 401 wrong login user:[hidden] in Basic [hidden]"
    refute_match(/hunter/, err + @push.inspect)
    refute_match(/hunter/, assert_raises(ArgumentError) { Pf2.push(url: "ftp://a:hunter2@host", app: "a") }.message)
  end

  def test_a_server_that_never_answers_does_not_hold_the_program
    pyroscope(script: [:stall] * 10)
    run_ruby(%(Pf2.push(url: "#{pyroscope.url}", app: "shop", every: 0.1); sleep 0.3))
    assert_equal [1, 0], [pyroscope.attempts.size, pyroscope.uploads.size]
  end

  def test_the_outbox_is_bounded_in_count_and_bytes
    outbox = Pf2::Push::Outbox.new(nil, first_delay: 10)
    100.times { outbox << Pf2::Push::Outbox::Parcel.new("x", 0, 0) }
    assert_equal({ waiting: 30, dropped: 70 }, outbox.stats.slice(:waiting, :dropped))
    3.times { outbox << Pf2::Push::Outbox::Parcel.new("x" * 3_000_000, 0, 0) }
    assert_equal({ waiting: 2, dropped: 101 }, outbox.stats.slice(:waiting, :dropped))
  end

  def test_tls_trusts_only_the_given_authority
    key = OpenSSL::PKey::EC.generate("prime256v1")
    File.write("#{dir}/ca.pem", certificate = loopback_certificate(key))
    pyroscope(SSLEnable: true, SSLCertificate: certificate, SSLPrivateKey: key)
    _, err = capture_subprocess_io do
      push.then { |pusher| eventually { pusher.stats[:failures].positive? } }
      @push.stop
    end
    assert_includes err, "certificate verify failed"
    assert_empty pyroscope.uploads

    push(ca_file: "#{dir}/ca.pem")
    eventually { pyroscope.uploads.any? }
  end

  def loopback_certificate(key)
    OpenSSL::X509::Certificate.new.tap do |certificate|
      certificate.version = 2
      certificate.subject = certificate.issuer = OpenSSL::X509::Name.parse("/CN=127.0.0.1")
      certificate.public_key = key
      certificate.not_before = Time.now - 60
      certificate.not_after = Time.now + 3600
      certificate.add_extension(OpenSSL::X509::ExtensionFactory.new.create_extension("subjectAltName", "IP:127.0.0.1"))
      certificate.sign(key, "SHA256")
    end
  end

  def test_what_pyroscope_would_refuse_is_refused_at_start
    [[/url/, { url: "localhost:4040" }], [/app/, { app: "my shop" }], [/tag's name/, { tags: { "a-b": 1 } }],
     [/the tag a/, { tags: { a: "x,b=y" } }], [/tenant/, { tenant: "a\r\nb: c" }], [/password/, { user: "u" }],
     [/ca_file/, { ca_file: "#{dir}/missing" }], [/every/, { every: 0 }], [/hue/, { hue: 1 }]].each do |cause, bad|
      assert_match cause, assert_raises(ArgumentError) { push(**bad) }.message
    end
  end
end
