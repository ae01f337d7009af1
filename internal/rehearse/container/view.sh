#!/bin/sh
# Follows disk.sh: runs the arguments on that disk.
mount -n -t proc -o ro proc /run/rehearse/root/proc
exec chroot /run/rehearse/root "$@"
