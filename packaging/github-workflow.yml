# Copy this to .github/workflows/liftoff.yml.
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
      # This finds each file that holds user data. Name any plain script that it does not know for one.
      - run: liftoff lint .
      # With the CDK, after your own steps that install it:
      # - run: npx cdk synth --quiet && liftoff lint cdk.out
      # With Terraform, after your own step that runs terraform plan -out tfplan:
      # - run: terraform show -json tfplan > plan.json && liftoff lint plan.json
