# frozen_string_literal: true

# Rails: boot, and 20 pages of posts for each unit of size

ENV["RAILS_ENV"] = "production"
require_relative "../../examples/blog/config/environment"

client = Rack::MockRequest.new(Rails.application)
(20 * Integer(ARGV.first)).times { client.get("/posts").ok? or abort "the request failed" }
