#!/bin/sh
# dpkg passes an action, and rpm the number of versions that are left.
set -e

root=${DPKG_ROOT:-}
case $1 in
remove | 0)
	if [ -z "$root" ] && [ -d /run/systemd/system ]; then
		systemctl daemon-reload || true
		systemctl reset-failed liftoff.service 2>/dev/null || true
	fi
	;;
purge | abort-install)
	rm -f "$root/var/lib/liftoff.installing"
	;;
esac
if [ "$1" = purge ]; then
	# A folder that is a mount point is emptied, but cannot be removed.
	rm -rf "$root/var/lib/liftoff" "$root/var/log/liftoff" "$root/run/liftoff" "$root/etc/liftoff/env" "$root/etc/liftoff/instances" || true
	rmdir "$root/etc/liftoff" 2>/dev/null || true
fi
