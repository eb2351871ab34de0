name: Prepare
description: Adds micromamba and the linting components to the rust image. bin/setup installs the rest.
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
      with:
        micromamba-binary-path: /usr/local/bin/micromamba
        init-shell: none
    - run: rustup component add clippy rustfmt
      shell: bash
    - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      shell: bash
