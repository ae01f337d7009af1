version: 1
env:
  BUCKET: {ref: Bucket}
files:
  - {path: /etc/app.conf, content: "bucket=${BUCKET}\npassword=${DB_PASSWORD}\n", render: true, secrets: [DB_PASSWORD]}
steps:
  - {name: verify, run: grep -q '^password=.' /etc/app.conf}
signal:
  timeout: 10m
