#!/bin/sh
# A guest's first process, in the place of an initramfs: makes each argument but
# the first a noexec mount before any unit can start, then becomes systemd.
set -eu
kernel_argument=$1
shift
for path; do
	mkdir -p "$path"
	mountpoint -q "$path" || mount --rbind "$path" "$path"
	mount -o remount,bind,noexec "$path"
done
exec /lib/systemd/systemd "$kernel_argument"
