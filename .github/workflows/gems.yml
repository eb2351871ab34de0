name: Gems

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: bin/setup compiler
      - run: bin/with rake test:packaging
      - uses: actions/upload-artifact@v4
        with:
          name: gems
          path: pkg/*.gem
          if-no-files-found: error
