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
# These are the settings of the tests, whose compiled packages the linters then share.
export CGO_ENABLED=0 GOFLAGS="-trimpath ${GOFLAGS-}"
root=$PWD
for module in . cmd/terraform-provider-liftoff; do
	cd "$root/$module"
	check "go mod tidy, $module" go mod tidy -diff
	check "golangci-lint, $module" "$tools/golangci-lint" run --config "$root/.golangci.yml" ./...
	for system in linux darwin windows; do
		check "go vet, $module, $system" env GOOS=$system go vet ./...
	done
done
cd "$root"
check shellcheck shellcheck "${shell_files[@]}"

modules=0
bash scripts/install-cdk-modules.sh || modules=$?
if ((modules == 0)); then
	check "eslint and tsc, cdk" npm --prefix cdk run --silent lint
elif ((modules == 3)) && [[ ${CI-} != true ]]; then
	echo "== Skipped: eslint and tsc, cdk" >&2
else
	status=1
fi
exit $status
