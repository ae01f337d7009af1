#!/usr/bin/env bash
# Installs the programs that tests need from conda-forge or Go modules, each in a folder
# of its own under ~/.cache/liftoff/tools. Without micromamba, some tests are skipped.
# Arguments name the folders to install; the default is all that tests use.
set -euo pipefail

tools=${XDG_CACHE_HOME:-$HOME/.cache}/liftoff/tools
status=0
only=" $* "

wanted() { [[ $only == "  " || $only == *" $1 "* ]]; }

# ensure FOLDER PACKAGE...
ensure() {
	local folder=$tools/$1 packages=("${@:2}")
	# Written last, so that an interrupted install or a changed list is made again.
	local receipt=$folder/liftoff-packages
	if ! wanted "$1" || [[ -f $receipt && $(<"$receipt") == "${packages[*]}" ]]; then
		return
	fi
	if ! command -v micromamba >/dev/null; then
		echo "Not installing $1: micromamba is not on the PATH" >&2
		return
	fi
	echo "Installing ${packages[*]}" >&2
	rm -rf "$folder"
	if micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${packages[@]}" >&2; then
		echo "${packages[*]}" >"$receipt"
	else
		status=1
	fi
}

# ensure_go FOLDER PACKAGE@VERSION
ensure_go() {
	local folder=$tools/$1 receipt=$tools/$1/liftoff-packages
	if ! wanted "$1" || [[ -f $receipt && $(<"$receipt") == "$2" ]]; then
		return
	fi
	echo "Installing $2" >&2
	if GOBIN=$folder/bin go install "$2"; then
		echo "$2" >"$receipt"
	else
		status=1
	fi
}

ensure_go nodeadm github.com/awslabs/amazon-eks-ami/nodeadm/cmd/nodeadm@v0.0.0-20260213141146-147b13ea3f4a
ensure cfn-lint cfn-lint=1.47.1 'python<3.14'
ensure curl-7.81 curl=7.81
ensure moto moto flask flask-cors
ensure kubernetes kubernetes-server etcd
ensure terraform terraform opentofu
ensure terraform-providers terraform-provider-aws=6.46.0 terraform-provider-cloudinit=2.4.0

# These come only by name, since the script that needs one asks for it.
[[ $only != *" nfpm "* ]] || ensure_go nfpm github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.47.0
[[ $only != *" node "* ]] || ensure node nodejs=22
exit $status
