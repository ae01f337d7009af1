#!/usr/bin/env bash
# Replaces dist/ with a release. The same commit and Go version give the same bytes.
# Usage: dist.sh 'OS/ARCH...' 'OS/ARCH...', the platforms of liftoff and of the provider.
# CDK_PACKAGE=no leaves out the npm package.
set -euo pipefail
cd "$(dirname "$0")/.."

read -ra platforms <<<"$1"
read -ra provider_platforms <<<"$2"
size_limit=${SIZE_LIMIT:-22000000}
nfpm=${XDG_CACHE_HOME:-$HOME/.cache}/liftoff/tools/nfpm/bin/nfpm

die() {
	echo "make dist: $*" >&2
	exit 1
}

[[ $(uname) == Linux ]] || die "it runs on Linux; make build works anywhere"
# The go command finds no commit in a linked worktree.
[[ -d .git ]] || die "it needs a git clone, whose commit gives the version and the dates; make build does not"
((${#platforms[@]} > 0)) || die "PLATFORMS is empty; give one such as linux/amd64"
for platform in "${platforms[@]}" "${provider_platforms[@]}"; do
	go tool dist list | grep -xF -- "$platform" >/dev/null || die "$platform is not a platform; give one such as linux/amd64"
done
unset GOOS GOARCH
bash scripts/install-tools.sh nfpm

# Nothing of the builder's own settings may reach the bytes.
umask 022
export LC_ALL=C TZ=UTC CGO_ENABLED=0 GOFLAGS=-trimpath GOWORK=off GOAMD64=v1 GOARM64=v8.0
SOURCE_DATE_EPOCH=$(git log -1 --no-show-signature --format=%ct)
export SOURCE_DATE_EPOCH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/dist stage=$work/stage

# package BINARY ARCH
package() {
	local version format
	version=$(go version -m "$1" | awk '$1 == "mod" { print $3 }')
	[[ $version == v* ]] || die "the go command has recorded no version in ${1##*/}"
	if [[ ! -d $stage ]]; then
		cp -R packaging/nfpm "$stage"
		go run ./scripts/distfiles "$stage/root"
	fi
	cp "$1" "$stage/liftoff"
	# v1.2.3-TIME-COMMIT becomes 1.2.3~TIME.COMMIT, which both formats sort before 1.2.3.
	version=$(sed 's/^v//; s/-/~/; s/-/./g' <<<"$version")
	for format in deb rpm; do
		(cd "$stage" && ARCH=$2 VERSION=$version "$nfpm" package --target "$1.$format" >/dev/null)
	done
}

for platform in "${platforms[@]}"; do
	echo "Building liftoff for $platform" >&2
	os=${platform%/*} arch=${platform#*/}
	binary=$out/liftoff-$os-$arch$(GOOS=$os go env GOEXE)
	GOOS=$os GOARCH=$arch bash scripts/build.sh -buildvcs=true -o "$binary"
	size=$(stat -c %s "$binary")
	((size < size_limit)) || die "${binary##*/} has $size bytes, and must stay under $size_limit"
	if [[ $os == linux ]]; then
		[[ $arch != amd64 && $arch != arm64 ]] || go run ./scripts/packedsize "$out" "$arch" || die "${binary##*/} is not fit to publish"
		package "$binary" "$arch"
	fi
done

for platform in "${provider_platforms[@]}"; do
	echo "Building the provider for $platform" >&2
	GOOS=${platform%/*} GOARCH=${platform#*/} make --silent provider MIRROR="$out/providers"
done

if [[ ${CDK_PACKAGE-} != no ]]; then
	echo "Packing the CDK construct" >&2
	status=0
	bash scripts/pack-cdk.sh "$out" "$out" >/dev/null || status=$?
	((status == 0 || status == 3)) || die "the CDK construct cannot be packed"
	((status == 0)) || echo "Skipped: this release has no cdk-liftoff" >&2
fi

(cd "$out" && find . -type f -printf '%P\n' | sort | xargs -d '\n' sha256sum) >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" "$out"
find "$out" -exec touch --date="@$SOURCE_DATE_EPOCH" {} +
rm -rf dist
mv "$out" dist
cat dist/SHA256SUMS
