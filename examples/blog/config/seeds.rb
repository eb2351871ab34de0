# frozen_string_literal: true

ActiveRecord::Base.with_connection do |database|
  next if database.table_exists?(:posts)

  database.create_table(:authors) { _1.string :name }
  database.create_table(:posts) do |table|
    table.string :title
    table.references :author
  end
  Author.insert_all((1..60).map { { id: _1, name: "Author #{_1}" } })
  Post.insert_all((1..60).map { { title: "Post #{_1}", author_id: _1 } })
end
