# frozen_string_literal: true

ActiveRecord::Base.with_connection do |database|
  next if database.table_exists?(:posts)

  database.create_table(:authors) { _1.string :name }
  database.create_table(:posts) do |table|
    table.string :title
    table.references :author
  end
  Post.transaction { 1.upto(60) { Post.create!(title: "Post #{_1}", author: Author.new(name: "Author #{_1}")) } }
end
