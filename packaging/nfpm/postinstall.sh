#!/bin/sh
# dpkg passes an action, and rpm the number of versions that are now installed.
# An upgrade may come in the middle of a boot, so it only replaces files.
set -e

root=${DPKG_ROOT:-}
if [ "$1" = 1 ] || [ "$1" = abort-remove ] || [ -e "$root/var/lib/liftoff.installing" ]; then
	"$root/usr/bin/liftoff" install after-unpack --root "$root/"
	rm -f "$root/var/lib/liftoff.installing"
fi
if [ -z "$root" ] && [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
