# One part for each of cloud-init's moments: every boot, set-up, and last of all.
version: 1
parts:
  - {file: count-boots.sh, type: boothook}
  - app-user.yaml
  - configure.sh
env:
  TIER: web
signal:
  stack: {ref: "AWS::StackId"}
  resource: WebGroup
