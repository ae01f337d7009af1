#!/usr/bin/env bash
# Installs the AWS CDK's library from npm into ~/.cache/liftoff/tools/cdk, for the tests
# that synthesize an app. It prints the folder of the modules.
set -euo pipefail

packages=(aws-cdk-lib@2.278.0 constructs@10.8.1)
folder=${XDG_CACHE_HOME:-$HOME/.cache}/liftoff/tools/cdk
# Written last, so that an interrupted install or a changed list is made again.
receipt=$folder/liftoff-packages

mkdir -p "$folder"
# Tests of several packages may ask at once.
if command -v flock >/dev/null; then
	exec 9>"$folder.lock"
	flock 9
fi
if [[ ! -f $receipt || $(<"$receipt") != "${packages[*]}" ]]; then
	echo "Installing ${packages[*]}" >&2
	rm -rf "$folder"
	npm install --prefix "$folder" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "${packages[@]}" >&2
	echo "${packages[*]}" >"$receipt"
fi
echo "$folder/node_modules"
