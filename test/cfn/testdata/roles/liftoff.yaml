version: 1
agent: {url: "s3://acme-tools/liftoff", sha256: "0000000000000000000000000000000000000000000000000000000000000000"}
secrets:
  DB: {secretsmanager: {ref: DbSecret}}
  API: {secretsmanager: {ref: ApiSecret}}
  MODE: {ssm: {ref: Mode}}
  SHARED: {ssm: /aws/reference/secretsmanager/shared}
files:
  - {secret: API, path: /etc/app/key}
  - {url: {sub: "s3://${Builds}/app.tgz"}, sha256: "0000000000000000000000000000000000000000000000000000000000000000", path: /opt/app, extract: true}
steps:
  - {name: start, run: /opt/app/start, secrets: [DB, MODE, SHARED]}
report: {s3: {ref: Reports}, log_group: /boot/web}
signal: {discover: true, mark_unhealthy: true}
