# Broken on purpose: the first script fails, and the one after it succeeds.
version: 1
parts:
  - migrate.sh
  - start.sh
signal:
  stack: {ref: "AWS::StackId"}
  resource: WebGroup
