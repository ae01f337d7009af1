#!/usr/bin/env bash
# Runs every linter, even after one has failed.
set -euo pipefail
cd "$(dirname "$0")/.."

# Installed outside the module, to keep its dependencies out of go.mod.
version=v2.15.0
tools=${XDG_CACHE_HOME:-$HOME/.cache}/liftoff/tools/golangci-lint-$version
if [[ ! -x $tools/golangci-lint ]]; then
	echo "Building golangci-lint $version, once; this takes a few minutes" >&2
	GOBIN=$tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$version"
fi

# Shell files are known by their name or their first line.
shell_files=()
while IFS= read -r -d '' file; do
	if [[ -f $file ]] && { [[ $file == *.sh ]] || head -n 1 "$file" | grep -qaE '^#!.*[/ ](ba|da)?sh( |$)'; }; then
		shell_files+=("$file")
	fi
done < <(git ls-files -z --cached --others --exclude-standard -- ':!:testdata/*' ':!:*/testdata/*')

status=0
check() {
	echo "== $1" >&2
	"${@:2}" || status=1
}
check golangci-lint "$tools/golangci-lint" run ./...
for system in linux darwin windows; do
	check "go vet, $system" env GOOS=$system go vet ./...
done
check shellcheck shellcheck "${shell_files[@]}"
exit $status
