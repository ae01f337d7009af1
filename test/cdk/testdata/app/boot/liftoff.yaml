version: 1
env:
  BUCKET: {ref: Bucket}
files:
  # The test writes this file, which is too large for user data.
  - {source: large.bin, path: /srv/large.bin}
parts:
  - install.sh
steps:
  - name: connect
    secrets: [DB_PASSWORD]
    run: echo "$BUCKET ${#DB_PASSWORD}" >/srv/connected
