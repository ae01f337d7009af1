#!/bin/sh
# Only here does dpkg tell an upgrade from an installation that follows a removal.
set -e

if [ "$1" = install ]; then
	: >"${DPKG_ROOT:-}/var/lib/liftoff.installing"
fi
