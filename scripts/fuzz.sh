#!/usr/bin/env bash
# Runs each fuzz target for a time, such as 2m. Further arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."

status=0
while IFS=: read -r file target; do
	echo "== ${file%/*} ${target#func }" >&2
	go test -C "${file%/*}" -run '^$' -fuzz "^${target#func }\$" -fuzztime "${1:-1m}" "${@:2}" </dev/null | tail -n 20 || status=1
done < <(git grep -oE '^func Fuzz\w+' -- '*_test.go')
exit $status
