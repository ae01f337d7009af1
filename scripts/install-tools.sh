#!/usr/bin/env bash
# Installs the programs that tests need from conda-forge, each in a folder of its
# own under ~/.cache/liftoff/tools. Without micromamba, those tests are skipped.
set -euo pipefail

tools=${XDG_CACHE_HOME:-$HOME/.cache}/liftoff/tools
status=0

# ensure FOLDER PACKAGE...
ensure() {
	local folder=$tools/$1 packages=("${@:2}")
	# Written last, so that an interrupted install or a changed list is made again.
	local receipt=$folder/liftoff-packages
	if [[ -f $receipt && $(<"$receipt") == "${packages[*]}" ]]; then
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

ensure moto moto flask flask-cors
exit $status
