#!/bin/sh
# dpkg passes an action, and rpm the number of versions that will be left.
set -e

[ "$1" = remove ] || [ "$1" = 0 ] || exit 0

root=${DPKG_ROOT:-}
# If a step is removing the package, stopping the agent would kill that step.
if [ -z "$root" ] && [ -d /run/systemd/system ] && ! grep -qs /liftoff.service /proc/self/cgroup; then
	systemctl stop liftoff.service || true
fi
# cfn-hup is stopped only if it is liftoff, and this is not one of its hooks.
if [ -z "$root" ] && [ -d /run/systemd/system ] && ! grep -qs /cfn-hup.service /proc/self/cgroup; then
	hup=$(systemctl show --property MainPID cfn-hup.service) || true
	case $(readlink "/proc/${hup#*=}/exe") in
	/usr/bin/liftoff*) systemctl stop cfn-hup.service || true ;;
	esac
fi
"$root/usr/bin/liftoff" install before-removal --root "$root/"
