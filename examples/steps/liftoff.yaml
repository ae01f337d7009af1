# Steps only, so it needs no cloud-init. Steps start in /, or in the agent's --root.
version: 1
env:
  PORT: {ref: Port}
steps:
  - name: configure
    run: |
      mkdir -p etc/app
      echo "port=$PORT" >etc/app/app.conf
  - {name: validate, file: validate.sh}
signal:
  stack: {ref: "AWS::StackId"}
  resource: WebGroup
  timeout: 5m
