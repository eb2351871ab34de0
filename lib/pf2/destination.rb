# frozen_string_literal: true

module Pf2
  # Where a profile is to go, and in which format: a regular file, which is replaced in one step, or else a stream.
  class Destination
    DESCRIPTOR = %r{\A/(?:dev|proc/self)/fd/(\d+)\z}
    STANDARD_STREAMS = { "/dev/stdout" => 1, "/dev/stderr" => 2 }.freeze
    F_GETFL = 3
    private_constant :DESCRIPTOR, :STANDARD_STREAMS, :F_GETFL

    # Raises ArgumentError for a bad format or target, and Pf2::Error if writing would fail. It leaves no trace.
    def self.check(path_or_io, format = nil) = new(path_or_io, format).tap(&:check).tap(&:try_folder)

    # Ruby's own message repeats the path, and names the C function that failed.
    def self.reason(error) = error.is_a?(SystemCallError) ? error.class.new.message : error.message

    # A Pathname can read and write too, and a File has a path too.
    def self.io?(object)
      return true if object.respond_to?(:to_io)

      !object.respond_to?(:to_path) && (object.respond_to?(:write) || object.respond_to?(:read))
    end

    # `path` is absolute, so that it outlasts a change of folder. An IO has one only if it is a File.
    attr_reader :path, :format

    def initialize(target, format)
      if Destination.io?(target)
        @io = target
        @path = target.path if target.respond_to?(:to_path)
      else
        @path = absolute(target)
      end
      @format = Profile.format_for(format&.to_s, @path)
    end

    def file? = !@io && !descriptor && (File.file?(@path) || !File.exist?(@path))

    def check
      problem = @io ? problem_with_io : problem_with_path
      refuse(problem) if problem
    end

    # Only trying shows whether a folder takes new files: root has permission even in /proc.
    def try_folder
      return if @io || descriptor || File.exist?(@path)

      name = ".pf2-#{Process.pid}-#{Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)}.tmp"
      trial = File.join(File.dirname(File.realdirpath(@path)), name)
      File.new(trial, File::WRONLY | File::CREAT | File::EXCL).close
      File.delete(trial)
    rescue SystemCallError => e
      refuse("no file can be made in its folder (#{Destination.reason(e)})")
    end

    # Sends the block's bytes to a destination that is not a regular file.
    def stream
      bytes = yield
      open_stream do |io|
        # Bytes that claim to be in the IO's own encoding are not converted.
        encoding = io.external_encoding if io.respond_to?(:external_encoding)
        io.write(bytes.force_encoding(encoding || text_or_binary(bytes)))
        io.flush if io.respond_to?(:to_path)
      end
    rescue SystemCallError, IOError => e
      refuse(Destination.reason(e))
    end

    private

    def absolute(target)
      unless target.is_a?(String) || target.respond_to?(:to_path)
        raise ArgumentError, "a profile is written to a path or an IO, not #{target.inspect}"
      end

      path = File.path(target)
      raise ArgumentError, "the path to write the profile to is empty" if path.empty?

      # File.expand_path would drop a trailing slash, and take "link/.." for the current folder.
      File.absolute_path?(path) ? path : File.join(Dir.pwd.force_encoding(path.encoding), path)
    end

    def text_or_binary(bytes) = bytes.force_encoding("UTF-8").valid_encoding? ? "UTF-8" : "BINARY"
    def refuse(problem) = raise(Error, "cannot write #{@path || "the profile to this #{@io.class}"}: #{problem}")
    def descriptor = STANDARD_STREAMS[@path] || @path.b[DESCRIPTOR, 1]&.to_i

    def open_stream(&)
      return yield @io if @io
      return File.open(@path, "wb", &) unless descriptor

      # Opening the path would truncate a file that the shell redirected to, and fail on a socket.
      [$stdout, $stderr].each { _1.flush if _1.is_a?(IO) && !_1.closed? }
      yield IO.for_fd(descriptor, autoclose: false).binmode
    end

    def problem_with_io
      return "it has no write method" unless @io.respond_to?(:write)
      return "it is closed" if @io.respond_to?(:closed?) && @io.closed?

      read_only = @io.is_a?(IO) ? @io.fcntl(F_GETFL).nobits?(File::WRONLY | File::RDWR) : closed_write?
      "it is not open for writing" if read_only
    end

    def closed_write? = @io.respond_to?(:closed_write?) && @io.closed_write?

    def problem_with_path
      return "it is a folder" if File.directory?(@path) || @path.end_with?("/")
      return File.exist?(@path) ? nil : "that descriptor is not open" if descriptor
      return File.writable?(@path) ? nil : "Permission denied" if File.exist?(@path)

      "its folder does not exist" unless File.directory?(File.dirname(@path))
    end
  end
end
