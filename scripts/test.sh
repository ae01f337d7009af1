#!/usr/bin/env bash
# Runs the tests of both modules, and ends with a count of them.
# Usage: test.sh quick|all [FLAG...], where the flags are those of go test.
# MORE may name a file of tests to run in full afterwards; .ci/more-tests is one.
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1-} in
quick) tier=-short ;;
all) tier=-count=1 ;;
*)
	echo "usage: $0 quick|all [FLAG...]" >&2
	exit 2
	;;
esac
flags=("${@:2}")

if ((EUID == 0)) && [[ -e /etc/debian_version ]]; then
	bash scripts/install-packages.sh mmdebstrap systemd-container iproute2 debian-archive-keyring curl shellcheck \
		fdisk cloud-guest-utils e2fsprogs xfsprogs btrfs-progs slirp4netns rpm qemu-user
fi
# A test whose tool is missing says so itself, and under CI=true it fails.
bash scripts/install-tools.sh || true

# Property tests draw the same inputs on every run, so that a failure points at the change.
export RAPID_SEED=${RAPID_SEED:-1}

# With the settings of a release, tests and binaries share each compiled package.
export GOFLAGS="-trimpath ${GOFLAGS-}"
[[ " ${flags[*]-} " == *" -race "* ]] || export CGO_ENABLED=0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LIFTOFF_TEST_BINARY=$work/liftoff
CGO_ENABLED=0 go build -buildvcs=false -ldflags='-s -w' -o "$work" ./cmd/liftoff ./scripts/testreport

# Go's test cache cannot see what another program reads, so it is off for tests that start one.
cached=() uncached=()
packages=$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./...)
while read -r package imports; do
	if [[ $imports =~ os/exec|/testscript|/testkit/(guesttest|oracle) ]]; then
		uncached+=("$package")
	else
		cached+=("$package")
	fi
done <<<"$packages"

# Boots and retries mostly wait, so more run at once than there are cores.
cores=$(getconf _NPROCESSORS_ONLN)

# run FOLDER ARGUMENT...
run() {
	go test -C "$1" -json -timeout=60m -parallel=$((2 * cores)) -p=$((cores + 1)) "${@:2}" ${flags[@]+"${flags[@]}"} </dev/null || status=1
}

{
	status=0
	run . "$tier" "${cached[@]}"
	run cmd/terraform-provider-liftoff "$tier" ./...
	run . "$tier" -count=1 ./test/boot "${uncached[@]}" # The longest starts first.
	if [[ -n ${MORE-} ]]; then
		while read -ra line; do
			[[ ${line[0]:-#} == "#"* ]] || run . -count=1 "${line[@]}"
		done <"$MORE"
	fi
	exit $status
} | "$work/testreport"
