# One instance. The stack completes once the greeting is in place.
version: 1
parts: [configure.sh]
env:
  GREETING: {ref: Greeting}
  BUCKET: {ref: Assets}
checks:
  - {command: test -s /etc/app/greeting, timeout: 10s}
signal:
  stack: {ref: "AWS::StackId"}
  resource: Server
  timeout: 10m
