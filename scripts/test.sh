#!/usr/bin/env bash
# Runs every test, and ends by listing those that were skipped. Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."

if ((EUID == 0)) && [[ -e /etc/debian_version ]]; then
	bash scripts/install-packages.sh mmdebstrap systemd-container iproute2 debian-archive-keyring \
		fdisk cloud-guest-utils e2fsprogs xfsprogs btrfs-progs slirp4netns rpm qemu-user
fi
# A test whose tool is missing says so itself, and under CI=true it fails.
bash scripts/install-tools.sh || true

# Property tests draw the same inputs on every run, so that a failure points at the change.
export RAPID_SEED=${RAPID_SEED:-1}

# The test cache is off because it cannot see what real boots depend on.
# Boots and retries mostly wait, so more run at once than there are cores, the longest first.
cores=$(getconf _NPROCESSORS_ONLN)
go test -json -count=1 -timeout=60m -parallel=$((2 * cores)) "$@" ./test/boot ./... | go run ./scripts/testreport
