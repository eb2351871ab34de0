# frozen_string_literal: true

require "logger"
require "rails"
require "action_controller/railtie"
require "active_job/railtie"
require "active_record/railtie"

module Blog
  class Application < Rails::Application
    config.load_defaults 7.2
    config.eager_load = true
    config.enable_reloading = false
    config.secret_key_base = SecureRandom.hex
    config.cache_store = :memory_store
    config.action_controller.perform_caching = true
    config.logger = ActiveSupport::Logger.new($stderr)
    config.log_level = :warn
  end
end
