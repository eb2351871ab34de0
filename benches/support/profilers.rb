# frozen_string_literal: true

require "fileutils"
require "rbconfig"

# pf2, its peers and the floors behind one interface: `load`, `start`, `stop`, then `samples` or `write` of the result.
module Profilers
  # `options` are pf2's, and each peer takes what it has of them.
  Profiler = Struct.new(:name, :options) do
    def interval_us = (options.fetch(:interval_ms, 4) * 1000).round
    def mode = options.fetch(:time_mode, :wall)
  end

  class Own < Profiler
    def load = require("pf2")
    def start = Pf2.start(**options)
    def stop = Pf2.stop
    # Without the one that each parked thread gets at the stop.
    def samples(profile) = profile.stats.then { _1[:samples] - _1[:threads] + 1 }
    def write(profile, path) = profile.write(path)
  end

  # pf2 where it is not sampling.
  class Stopped < Own
    def start = options[:after_a_session] && Pf2.profile {}
    def stop; end
    def samples(_) = 0
  end

  # One of floor.c's bare triggers or empty hooks.
  class Bare < Profiler
    LIBRARY = File.expand_path("../../tmp/bench/#{RUBY_VERSION}/floor.so", __dir__)
    HEADERS = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").map { "-I#{_1}" }.freeze

    def load
      source = "#{__dir__}/floor.c"
      unless FileUtils.uptodate?(LIBRARY, [source])
        FileUtils.mkdir_p(File.dirname(LIBRARY))
        system("cc", "-shared", "-fPIC", "-O2", *HEADERS, source, "-o", LIBRARY, exception: true)
      end
      require LIBRARY
    end

    def start = Floor.public_send(options.fetch(:kind), interval_us * 1000)
    def stop = Floor.stop
    def samples(calls) = calls
  end

  # Shows the noise of a method.
  class Nothing < Profiler
    def load; end
    def start; end
    def stop; end
    def samples(_) = 0
  end

  # A built checkout in the folder that PEERS names.
  class Peer < Profiler
    def load
      $LOAD_PATH.unshift(File.join(ENV.fetch("PEERS"), self.class::GEM, "lib"))
      require self.class::GEM
    end
  end

  class VernierPeer < Peer
    GEM = "vernier"
    def start = Vernier.start_profile(interval: interval_us, allocation_interval: options.fetch(:allocations, 0))
    def stop = Vernier.stop_profile
    def samples(result) = result.main_thread[:weights].sum
    def write(result, path) = result.write(out: path)
  end

  class StackprofPeer < Peer
    GEM = "stackprof"
    def start = StackProf.start(mode:, interval: interval_us, raw: true)
    def stop = StackProf.stop && StackProf.results
    def samples(results) = results[:samples]
    def write(results, path) = File.binwrite(path, Marshal.dump(results))
  end

  class RperfPeer < Peer
    GEM = "rperf"
    def start = Rperf.start(mode:, frequency: 1_000_000 / interval_us, inherit: false)
    def stop = Rperf.stop
    def samples(data) = data[:trigger_count]
    def write(data, path) = Rperf.save(path, data, format: :json)
  end

  class OldPf2Peer < Peer
    GEM = "pf2"
    def start = Pf2.start(time_mode: mode, interval_ms: interval_us / 1000)
    def stop = Pf2.stop
    def samples(profile) = profile[:samples].size

    def write(profile, path)
      require "pf2/reporter"
      File.write(path, Pf2::Reporter::FirefoxProfilerSer2.new(profile).emit)
    end
  end

  PEERS = {
    "vernier" => VernierPeer, "stackprof" => StackprofPeer, "rperf" => RperfPeer, "pf2 0.14" => OldPf2Peer
  }.freeze

  module_function

  def own(name = "pf2", **options) = Own.new(name, options)
  def stopped(name, after_a_session:) = Stopped.new(name, { after_a_session: })
  def nothing = Nothing.new("no profiler", {})
  def bare(kind, **options) = Bare.new("bare #{kind.to_s.tr("_", " ")}", options.merge(kind:))
  def peers(names = PEERS.keys, **options) = ENV.key?("PEERS") ? names.map { PEERS.fetch(_1).new(_1, options) } : []
end
