#!/usr/bin/env bash
# Measures every goal of speed and memory beside its peer or floor. Run it as root, on
# a quiet machine. docs/internals/performance.md says how to read it.
set -euo pipefail
cd "$(dirname "$0")/.."

if ((EUID == 0)) && [[ -e /etc/debian_version ]]; then
	bash scripts/install-packages.sh mmdebstrap systemd-container iproute2 debian-archive-keyring curl time
fi
export CI=true # A benchmark that cannot run fails, where it would otherwise skip.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LIFTOFF_TEST_BINARY=$work/liftoff
bash scripts/build.sh -buildvcs=false -o "$LIFTOFF_TEST_BINARY"

# measure BENCHMARKS RUNS
measure() {
	go test ./test/bench -run '^$' -bench "^Benchmark($1)\$" -benchtime "$2x" -timeout 30m | grep -vE '^(goos|goarch|pkg|cpu|PASS|ok)'
}
measure Signal 300
measure Desk 30
measure 'Template|Refusal|LintFolder' 3
measure 'Assets|Reports' 1
measure 'CFNInit|IdleCFNHup' 100
measure Verify 21
measure 'VerdictLatency|Rehearse' 5
measure 'Boot|StockImage|WaitingAgent' 11
