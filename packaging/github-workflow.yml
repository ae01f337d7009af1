# Copy this to .github/workflows/liftoff.yml, and name your own files in the last step.
name: liftoff
on: [push, pull_request]
permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      # Pin a version in place of latest, so that a new rule does not fail an old branch.
      - run: go install github.com/liftoff/liftoff/cmd/liftoff@latest
      - run: liftoff lint liftoff.yaml template.yaml
