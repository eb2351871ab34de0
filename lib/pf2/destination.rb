# frozen_string_literal: true

module Pf2
  # Where a profile is to go, and in which format: a regular file, which is replaced in one step, or else a stream.
  class Destination
    DESCRIPTOR = %r{\A/(?:dev|proc/self)/fd/(\d+)\z}
    STANDARD_STREAMS = { "/dev/stdout" => 1, "/dev/stderr" => 2 }.freeze
    private_constant :DESCRIPTOR, :STANDARD_STREAMS

    # Raises ArgumentError for a bad format or target, and Pf2::Error if writing would fail. It writes nothing.
    def self.check(path_or_io, format = nil) = new(path_or_io, format).tap(&:check)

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
      raise Error, "cannot write #{description}: #{problem}" if problem
    end

    # Sends the block's bytes to a destination that is not a regular file.
    def stream
      bytes = yield
      open_stream do |io|
        # Bytes that claim to be in the IO's own encoding are not converted.
        encoding = io.external_encoding if io.respond_to?(:external_encoding)
        io.write(bytes.force_encoding(encoding || (bytes.ascii_only? ? "UTF-8" : text_or_binary(bytes))))
        io.flush if io.is_a?(IO) || io.respond_to?(:to_path)
      end
    rescue SystemCallError, IOError => e
      raise Error, "cannot write #{description}: #{e.message}"
    end

    private

    def absolute(target)
      unless target.is_a?(String) || target.respond_to?(:to_path)
        raise ArgumentError, "a profile is written to a path or an IO, not #{target.inspect}"
      end
      raise ArgumentError, "the path to write the profile to is empty" if File.path(target).empty?

      path = File.path(target)
      # File.expand_path would drop a trailing slash, and take "link/.." for the current folder.
      File.absolute_path?(path) ? path : File.join(Dir.pwd.force_encoding(path.encoding), path)
    end

    def text_or_binary(bytes) = bytes.force_encoding("UTF-8").valid_encoding? ? "UTF-8" : "BINARY"
    def description = @path || "the profile to this #{@io.class}"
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

      @io.write("") if @io.is_a?(File)
      nil
    rescue IOError => e
      e.message
    end

    def problem_with_path
      return "it is a folder" if File.directory?(@path) || @path.end_with?("/")
      return File.exist?(@path) ? nil : "that descriptor is not open" if descriptor
      return File.writable?(@path) ? nil : "permission denied" if File.exist?(@path)

      folder = File.dirname(File.realdirpath(@path))
      "permission denied in #{folder}" unless File.writable?(folder) && !folder.start_with?("/proc/", "/sys/") && folder != "/proc" && folder != "/sys"
    rescue Errno::ENOENT, Errno::ENOTDIR
      "its folder does not exist"
    rescue SystemCallError => e
      e.class.new.message.downcase
    end
  end
end
