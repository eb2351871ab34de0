# frozen_string_literal: true

require_relative "../trouble"

module Pf2
  # What pf2 adds to Rack servers, Rails and Sidekiq.
  module Integrations
    autoload :ActiveSupportEvents, "#{__dir__}/active_support_events"
    autoload :Jobs, "#{__dir__}/jobs"
    autoload :RackEntries, "#{__dir__}/rack_entries"

    # Hooks into each library when its class is first opened, or at once if it is loaded already. `const_added` sees
    # every way of loading and, unlike a TracePoint, leaves the JIT's code alone.
    module Hooks
      BY_CLASS = {
        "Rack::Builder" => ->(builder) { builder.singleton_class.prepend(RackEntries::ConfigRu) },
        "Puma::Configuration::ConfigMiddleware" => ->(app) { app.prepend(RackEntries::App) },
        "Sinatra::Wrapper" => ->(app) { app.prepend(RackEntries::App) },
        "Sinatra::Base" => ->(app) { app.prepend(RackEntries::SinatraRoute) },
        "Rails::Application" => ->(_) { require_relative "railtie" },
        "ActiveSupport::Notifications" => ->(events) { events.singleton_class.prepend(ActiveSupportEvents) },
        "ActiveSupport::Notifications::Instrumenter" => ->(events) { events.prepend(ActiveSupportEvents::Sql) },
        "Sidekiq::Processor" => ->(processor) { processor.prepend(Jobs::SidekiqProcessor) }
      }.freeze
      NAMES = BY_CLASS.keys.map { _1.split("::").last.to_sym }.freeze

      # Prepended to Module.
      module Watcher
        private

        def const_added(name)
          Hooks.added(self, name) if NAMES.include?(name)
          super
        end
      end

      class << self
        def install
          Module.prepend(Watcher)
          BY_CLASS.each_key do |path|
            hook(path, path.split("::").reduce(Object) { |parent, name| parent && loaded(parent, name) })
          end
        end

        def added(parent, name)
          path = "#{Module.instance_method(:name).bind_call(parent)}::#{name}"
          hook(path, loaded(parent, name)) if BY_CLASS.key?(path)
        rescue Ractor::IsolationError
          # Another Ractor defined a class of the same short name. None of these libraries loads there.
        end

        private

        def hook(path, found) = found && Trouble.contain("hook into #{path}") { BY_CLASS.fetch(path).call(found) }

        def loaded(parent, name)
          found = parent.const_get(name, false) if parent.const_defined?(name, false) && !parent.autoload?(name, false)
          found if found.is_a?(Module)
        end
      end
    end
  end
end
