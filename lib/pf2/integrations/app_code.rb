# frozen_string_literal: true

module Pf2
  module Integrations
    # Tells the app's own files from those of libraries.
    module AppCode
      class << self
        def relative(path) = path.delete_prefix(root)

        # The newest line of the app on the stack, as "app/models/post.rb:12".
        def caller_line
          Thread.each_caller_location do |location|
            path = location.absolute_path || location.path
            return "#{relative(path)}:#{location.lineno}" if path&.start_with?(root) && !path.start_with?(*libraries)
          end
          nil
        end

        private

        def root = @root ||= File.join((defined?(::Rails.root) && ::Rails.root) || Dir.pwd, "")

        # Any of these can lie inside the app's folder.
        def libraries
          @libraries ||= [File.dirname(__dir__.to_s), "#{root}vendor", *(Gem.path if defined?(Gem))]
                         .map { File.join(_1, "") }.select { _1.start_with?(root) }
        end
      end
    end
  end
end
