# A web service on Amazon Linux as it comes, with no agent baked in.
version: 1
agent: locked
assets: s3://acme-tools/web
env:
  GREETING: {sub: "Hello from ${AWS::StackName}"}
secrets:
  DB_PASSWORD: {secretsmanager: {ref: DbSecret}}
files:
  - {source: site, path: /srv/site}
  - {content: "${GREETING}\n", path: /srv/site/greeting.txt, render: true}
  - {source: app.conf, path: /etc/app.conf, render: true, secrets: [DB_PASSWORD]}
  - {source: site.service, path: /etc/systemd/system/site.service}
parts:
  - start.sh
checks:
  - http: http://127.0.0.1:8080/greeting.txt
signal:
  resource: WebGroup
