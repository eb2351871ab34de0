# frozen_string_literal: true

environment "production"
bind "tcp://127.0.0.1:#{ENV.fetch("PORT", 3000)}"
threads 4, 4
preload_app!
