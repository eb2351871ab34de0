# frozen_string_literal: true

require_relative "../ext/pf2/toolchain"

desc "Run every linter"
task lint: %w[lint:rust lint:ruby lint:javascript lint:scripts]

namespace :lint do
  desc "Run rustfmt and clippy"
  task :rust do
    sh "cargo fmt --all --check"
    sh Pf2::Toolchain.environment, "cargo clippy --locked --profile quick --workspace --all-targets -- -D warnings"
  end

  desc "Run RuboCop"
  task(:ruby) { sh "rubocop" }

  desc "Run ESLint"
  task(:javascript) { sh "npm run --silent lint" }

  desc "Run ShellCheck and actionlint"
  task :scripts do
    sh "shellcheck", "--external-sources", ".ci/run", *FileList["bin/**/*"].select { File.file?(_1) }
    sh "actionlint"
  end
end
