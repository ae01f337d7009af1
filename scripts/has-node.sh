#!/usr/bin/env bash
# Succeeds if this machine has npm and a Node.js that the CDK runs on, and otherwise says what is needed.
set -euo pipefail

oldest=20
if ! command -v npm >/dev/null || ! node -e "process.exit(parseInt(process.versions.node) < $oldest ? 1 : 0)" 2>/dev/null; then
	echo "the CDK and the construct in cdk/ need Node.js $oldest or later, and npm" >&2
	exit 1
fi
