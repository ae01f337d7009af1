version: 1
extends: ../base.yaml
parts: [own.sh]
env: {BUCKET: {ref: Bucket}, DEBUG: "false", PORT: "8080"}
steps: [{name: warm, run: /opt/warm, retries: 3}]
report: {s3: "s3://reports/web"}
