default: &default
  adapter: sqlite3
  database: <%= ENV.fetch("BLOG_DATABASE", "tmp/blog.sqlite3") %>
  pool: 8
  timeout: 5000

development: *default
production: *default
