name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache-dependency-path: '**/go.sum'
      - uses: mamba-org/setup-micromamba@v2
      - name: Lint the examples
        run: go run ./cmd/liftoff lint examples/*/liftoff.yaml examples/cloudformation/*/wired.yaml
      # Real boots need root.
      - name: Lint and test the project
        run: |
          sudo git config --system --add safe.directory "$PWD"
          sudo env "PATH=$PATH" bash .ci/run
