# A static site behind a systemd unit. The stack completes only when it answers.
version: 1
files:
  - {source: site, path: /srv/site}
  - {source: site.service, path: /etc/systemd/system/site.service}
parts:
  - start.sh
steps:
  - name: smoke-test
    run: curl --fail --silent --show-error --retry 10 --retry-connrefused --retry-delay 1 http://127.0.0.1:8080/ | grep 'Hello'
signal:
  stack: {ref: "AWS::StackId"}
  resource: WebGroup
  timeout: 10m
