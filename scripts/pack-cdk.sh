#!/usr/bin/env bash
# Packs cdk/ for npm as OUT/cdk-liftoff-VERSION.tgz, with binaries inside and their version as its own.
# Usage: pack-cdk.sh BINARIES OUT, where BINARIES is a folder with files named as in dist/.
# It exits 3 without Node.js.
set -euo pipefail

die() {
	echo "pack-cdk.sh: $*" >&2
	exit 1
}

(($# == 2)) || die "give the folder of the binaries, and the folder to write to"
[[ -d $1 ]] || die "$1 is not a folder"
mkdir -p "$2"
binaries=$(CDPATH='' cd "$1" && pwd) out=$(CDPATH='' cd "$2" && pwd)
cd "$(dirname "$0")/.."
bash scripts/install-cdk-modules.sh

umask 022
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/bin"

version=
for binary in "$binaries"/liftoff-*-*; do
	name=${binary##*/}
	[[ -f $binary && $name =~ ^liftoff-[a-z0-9]+-[a-z0-9]+(\.exe)?$ ]] || continue
	own=$(go version -m "$binary" | awk '$1 == "mod" { print $3 }')
	[[ -n $own ]] || die "$name is not a Go program"
	[[ $own == "${version:=$own}" ]] || die "$name is version $own, and another is $version"
	install -m 755 "$binary" "$stage/bin"
done
[[ -n $version ]] || die "$1 has no file such as liftoff-linux-amd64"
# Each first synthesis would otherwise spend most of a minute on this.
go run ./scripts/packagents "$stage/bin"

cp -R cdk/{package.json,tsconfig.json,README.md,src} "$stage"
chmod -R u=rwX,go=rX "$stage"
ln -s "$PWD/cdk/node_modules" "$stage"
cd "$stage"
# jsii records the version, so it comes first. npm takes no suffix such as +dirty.
if [[ $version == v* ]]; then
	version=${version#v}
	npm pkg set "version=${version%+*}"
fi
npm run --silent build >&2 || die "jsii cannot compile cdk/"
tarball=$(npm pack --ignore-scripts --loglevel=error)
mv "$tarball" "$out"
echo "$out/$tarball"
