# frozen_string_literal: true

class DigestJob < ActiveJob::Base
  def perform = Post.limit(20).map { _1.author.name }
end
