# frozen_string_literal: true

require_relative "spool"

module Pf2
  # Where a profile is to be written when its recording ends, by which time nobody is left to rescue an error.
  class Output
    EXTENSIONS = { firefox: ".json", pprof: ".pb.gz", collapsed: ".folded", speedscope: ".speedscope.json",
                   html: ".html", text: ".txt", pf2prof: ".pf2prof" }.freeze
    private_constant :EXTENSIONS

    class << self
      # Raises unless a profile can be written to the path or IO. The program may change its folder afterwards.
      def checked(target, format)
        destination = Destination.check(target, format)
        new(Destination.io?(target) ? target : destination.path, destination.format.to_sym)
      end

      # The path and format as someone has typed them. With no path, or a folder's, the file gets a new name.
      def typed(path, format)
        format &&= format.delete_prefix(":").downcase.to_sym
        path ||= File.writable?(".") ? "." : Spool.temporary_folder
        path = File.expand_path(path) if path.start_with?("~/")
        checked(File.directory?(path) ? new_path(path, format) : path, format)
      end

      def new_path(folder, format)
        name = "pf2-#{Time.now.strftime("%Y%m%d-%H%M%S")}-#{Spool::Part.new_name}"
        File.absolute_path(name + EXTENSIONS.fetch(format, ".json"), folder)
      end
    end

    attr_reader :target, :format

    def initialize(target, format)
      @target = target
      @format = format
    end

    def file? = Destination.new(target, format).file?

    # For a process that must leave this file alone: profile.json.gz becomes profile.NAME.json.gz.
    def beside(name)
      path = file? ? target : File.join(Spool.temporary_folder, "pf2#{EXTENSIONS.fetch(format)}")
      renamed = path.b.sub(%r{(\.speedscope)?(\.[^./]+)?(\.gz)?\z}i) { ".#{name}#{_1}" }
      Output.new(renamed.force_encoding(path.encoding), format)
    end

    # Writes the profile, to the temporary folder if need be. Returns the Output that has it.
    def save(profile)
      profile.write(target, format:)
      self
    rescue Error, SystemCallError, IOError => e
      spare = Output.new(Output.new_path(Spool.temporary_folder, format), format)
      profile.write(spare.target, format:)
      Notice.say("#{e.message}; the profile is in #{spare.target} instead")
      spare
    end

    # Keeps the checkpoints of processes that are still running, each in the file that its process will replace if it
    # ends in good order.
    def save_checkpoints(parts) = parts.each { |part| part.load&.then { beside(part.name).save_if_absent(_1) } }

    def announce(profile = nil, running: [])
      lines = ["wrote #{target}", *profile&.summary&.chomp]
      lines << "Still running, to be written beside it: process #{running.map(&:pid).join(", ")}" if running.any?
      Notice.say(lines.map(&:b).join("\n").force_encoding(Encoding::UTF_8))
    end

    protected

    def save_if_absent(profile)
      draft = beside("draft").target
      profile.write(draft, format:)
      File.link(draft, target)
    rescue Error, SystemCallError
      nil # The process has written the whole of it, or will.
    ensure
      File.delete(draft) if draft && File.exist?(draft)
    end
  end
end
