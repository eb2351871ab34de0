# frozen_string_literal: true

class PostsController < ActionController::Base
  def index
    @posts = Post.order(:id)
  end

  def show
    render plain: Rails.cache.fetch(["title", params[:id]], expires_in: 1.second) { Post.find(params[:id]).title }
  end
end
