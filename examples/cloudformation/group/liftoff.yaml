# A group. An update replaces one instance at a time, and rolls back at the first that fails.
version: 1
env:
  RELEASE: {ref: Release}
steps:
  - {name: deploy, file: deploy.sh}
signal:
  stack: {ref: "AWS::StackId"}
  resource: WebGroup
  timeout: 15m
