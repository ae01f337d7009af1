# An instance enters service only once its launch hook has this boot's SUCCESS.
version: 1
parts:
  - install.sh
env:
  TIER: {ref: Tier}
  BUCKET: {ref: AssetsBucket}
secrets:
  DB_PASSWORD: {secretsmanager: {ref: DatabaseSecret}, key: password}
steps:
  - name: configure
    secrets: [DB_PASSWORD]
    run: |
      umask 077
      printf 'tier=%s\nbucket=%s\n' "${TIER}" "${BUCKET}" >/etc/app/app.conf
      printf '%s' "${DB_PASSWORD}" >/etc/app/database-password
signal:
  lifecycle_hook: launching
  timeout: 10m
