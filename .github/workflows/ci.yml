name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: rust:1.95-bookworm
      # The tests use gdb and perf events, and leave orphans to be reaped.
      options: --init --cap-add SYS_PTRACE --cap-add PERFMON
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: .ci/run
