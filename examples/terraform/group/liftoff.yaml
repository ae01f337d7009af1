version: 1
parts: [install.sh]
report: {s3: {ref: Reports}}
signal: {lifecycle_hook: launching, timeout: 10m}
