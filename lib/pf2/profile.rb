# frozen_string_literal: true

require_relative "destination"
require_relative "on_demand"

module Pf2
  # A finished recording. It never changes, and neither do the rows it hands out.
  class Profile
    %i[Frame Thread Sample Marker Allocation Event Counter].each { autoload _1, "#{__dir__}/profile/rows" }

    class << self
      # Reads a profile that pf2 wrote as :firefox or :pf2prof, gzipped or not, from a path or an IO.
      def load(source)
        return parse(source.read || "", "the input") if Destination.io?(source)

        path = File.path(source)
        # Ruby does the waiting on a pipe, so that Ctrl-C works meanwhile.
        File.pipe?(path) || File.socket?(path) ? parse(File.binread(path), path) : load_file(path)
      rescue SystemCallError, IOError => e
        raise Error, "#{path || "the input"} cannot be read: #{Destination.reason(e)}"
      end

      # One profile with all the threads of the others, on one timeline.
      def merge(*profiles)
        profiles = profiles.flat_map { Array(_1) }
        raise ArgumentError, "Profile.merge needs at least one profile" if profiles.empty?
        raise ArgumentError, "Profile.merge takes only Pf2::Profile objects" unless profiles.all?(Profile)

        merge_all(profiles)
      end

      def _load(bytes) = parse(bytes, "the dump")
    end

    def threads = rows(:threads) { build_threads }
    def samples = rows(:samples) { build_samples(threads) }
    def markers = rows(:markers) { build_markers(threads) }
    def allocations = rows(:allocations) { build_allocations(threads) }
    def events = rows(:events) { build_events(threads) }
    def counters = rows(:counters) { build_counters }

    # Writes to a path or an IO. Without a format, the file's extension decides.
    def write(path_or_io, format: nil)
      destination = Destination.new(path_or_io, format).tap(&:check)
      if destination.file?
        save(destination.format, destination.path)
      else
        destination.stream { encode(destination.format, destination.path || "") }
      end
      self
    end

    def inspect
      stats => { time_mode:, duration_ms:, samples:, threads: }
      "#<Pf2::Profile #{duration_ms.round(1)} ms of #{time_mode} time, samples: #{samples}, threads: #{threads}>"
    end

    def dup = self
    def clone(**) = self
    def _dump(_depth) = encode(:firefox, "profile.json.gz")

    private

    def rows(name)
      OnDemand.load("profile/rows")
      memo[name] ||= yield.freeze
    end
  end
end
