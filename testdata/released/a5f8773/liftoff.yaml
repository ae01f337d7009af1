version: 1
signal: {stack: web, resource: Group, timeout: 10m}
env: {TIER: web}
steps:
  - {name: first, run: "echo $TIER >>first"}
  - {name: second, retries: 1, run: "echo $TIER >>second; test -e go || sleep 600"}
checks:
  - command: test -e second
