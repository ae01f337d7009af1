# A wait handle: the one target that shows the cause of a failure in the stack's events.
version: 1
env:
  NOTICE: {ref: Notice}
steps:
  - {name: announce, file: announce.sh}
signal:
  handle: {ref: BootHandle}
  timeout: 10m
