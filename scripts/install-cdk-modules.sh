#!/usr/bin/env bash
# Installs what cdk/ is compiled, linted and tested with, unless that is up to date.
# Without Node.js it says so and exits 3, for the caller to skip what needs it.
set -euo pipefail
cd "$(dirname "$0")/../cdk"

bash ../scripts/has-node.sh || exit 3

# Tests of several packages may ask at once.
if command -v flock >/dev/null; then
	exec 9<package.json
	flock 9
fi
# Written last, so that an interrupted install or a changed lock is made again.
receipt=node_modules/.installed-lock.json
if ! cmp -s package-lock.json "$receipt"; then
	echo "Installing the modules of cdk/" >&2
	npm ci --include=dev --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel=error >&2 || exit 1
	cp package-lock.json "$receipt"
fi
