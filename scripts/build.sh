#!/usr/bin/env bash
# Builds liftoff as a release has it: static and small. The arguments are those of go build.
set -euo pipefail
cd "$(dirname "$0")/.."

# Inlining adds a tenth to what each instance downloads, so it is kept only where the tight loops are.
inlining=(-gcflags=all=-l)
for packages in std github.com/klauspost/... github.com/liftoff/liftoff/internal/base/...; do
	inlining+=("-gcflags=$packages=")
done
CGO_ENABLED=0 exec go build -trimpath -ldflags='-s -w' "${inlining[@]}" "$@" ./cmd/liftoff
