version: 1
parts: [base.yaml, a.sh]
signal: {lifecycle_hook: launching, timeout: 5m}
