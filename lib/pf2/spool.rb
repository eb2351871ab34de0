# frozen_string_literal: true

require_relative "notice"

module Pf2
  # The temporary folder in which processes leave their profiles for the one that merges them.
  #
  # It is open to every user, since a worker may change its own, but has a secret name inside a folder that others
  # cannot list.
  class Spool
    LOCK_PATIENCE_S = 30

    # One process's file. It is NAME.live.json while it holds checkpoints, and becomes NAME.json when it is complete, so
    # that no sample is ever in two files.
    class Part
      def self.new_name = "#{Process.pid}-#{Random.urandom(3).unpack1("H*")}"

      attr_reader :name

      def initialize(folder, name)
        @name = name
        @stem = File.join(folder, name)
      end

      def pid = name.to_i
      def checkpoint = "#{@stem}.live.json"
      def complete = "#{@stem}.json"
      def size = File.size?(checkpoint) || File.size?(complete) || 0

      # Whether the file will not change again.
      def final? = File.exist?(complete) || !Spool.alive?(pid)

      # A process that has changed its user may replace its earlier file, but not write to it.
      def update(profile) = File.rename(draft(profile), checkpoint)

      def finish(profile)
        if File.size?(checkpoint)
          update(profile)
          File.rename(checkpoint, complete)
        else
          # ext4 forces a file to disk when it is renamed over another, which would slow every short-lived child.
          File.rename(draft(profile).tap { delete }, complete)
        end
      end

      # The Profile, or nil if there is none yet.
      def load
        path = [checkpoint, complete].find { File.size?(_1) }
        Profile.load(path) if path
      rescue Error, SystemCallError => e
        retry if path == checkpoint && !File.exist?(path)
        Notice.say("process #{pid} is left out of the profile: #{e.message}")
        nil
      end

      def delete = File.delete(*[checkpoint, complete].select { File.exist?(_1) })

      private

      def draft(profile) = "#{@stem}.draft".tap { profile.write(_1, format: :firefox) }
    end

    class << self
      def create
        outer, inner = Array.new(2) { Random.urandom(12).unpack1("H*") }
        new(File.join(temporary_folder, "pf2-#{outer}", inner)).tap(&:open)
      end

      # Dir.tmpdir would activate a gem.
      def temporary_folder
        folder = [*ENV.values_at("TMPDIR", "TMP", "TEMP"), "/tmp", "/dev/shm"].compact.find do |candidate|
          File.directory?(candidate) && File.writable?(candidate)
        end
        File.expand_path(folder || ".")
      end

      # A process that has ended is not alive, even if its parent has yet to wait for it.
      def alive?(pid)
        Process.kill(0, pid)
        !File.binread("/proc/#{pid}/stat").rpartition(") ").last.start_with?("Z", "X")
      rescue SystemCallError => e
        !e.is_a?(Errno::ESRCH)
      end
    end

    attr_reader :path

    def initialize(path)
      @path = path
    end

    def open? = File.directory?(path)

    def open
      { File.dirname(path) => 0o711, path => 0o777 }.each do |folder, mode|
        Dir.mkdir(folder, 0o700)
        File.chmod(mode, folder)
      end
    end

    # A Part for this process. The empty file tells that the process is there.
    def add_part = Part.new(path, Part.new_name).tap { File.write(_1.checkpoint, "") }

    # At least the number of parts. Every child asks, and looping over them would have each one's JIT compile the loop.
    def size = file_names.size

    def parts
      names = file_names.filter_map { _1[/\A(\d+-\h+)(?:\.live)?\.json\z/, 1] }
      names.uniq.sort_by(&:to_i).map { Part.new(path, _1) }
    end

    # Yields while no other process is reading or regrouping the parts. One that is stuck is not waited for for ever.
    def lock(wait: true)
      folder = open_folder
      locked = folder.nil? || acquire(folder, wait ? LOCK_PATIENCE_S : 0)
      yield if locked || wait
    ensure
      folder&.flock(File::LOCK_UN) # Closing is not enough: another thread may have forked meanwhile.
      folder&.close
    end

    # Yields the parts, to which no process can add any more, and removes the folder.
    def close
      closed = lock { seal }
      yield closed ? closed.parts : [] if block_given?
    ensure
      closed&.remove
    end

    protected

    def remove
      Dir.each_child(path) { File.delete(File.join(path, _1)) }
      [path, File.dirname(path)].each { Dir.rmdir(_1) }
    rescue Errno::ENOENT, Errno::ENOTEMPTY
      retry if open? # A write that was under way at the moment of sealing has just landed.
    end

    private

    def file_names
      Dir.children(path)
    rescue Errno::ENOENT
      []
    end

    def seal
      Spool.new("#{path}.closed").tap { File.rename(path, _1.path) }
    rescue Errno::ENOENT
      nil
    end

    def open_folder
      File.open(path)
    rescue Errno::ENOENT
      nil
    end

    def acquire(folder, seconds)
      (0..(seconds * 100)).any? do |attempt|
        sleep 0.01 if attempt.positive?
        folder.flock(File::LOCK_EX | File::LOCK_NB)
      end
    end
  end
end
