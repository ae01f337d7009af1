#!/usr/bin/env bash
# Builds liftoff as a release has it: static and small. The arguments are those of go build.
set -euo pipefail
cd "$(dirname "$0")/.."

# Inlining adds half a megabyte to what each instance downloads. Only the loops in base, such as the packer's, repay that.
module=github.com/liftoff/liftoff
CGO_ENABLED=0 exec go build -trimpath -ldflags='-s -w' -gcflags="$module/...=-l" -gcflags="$module/internal/base/...=" "$@" ./cmd/liftoff
