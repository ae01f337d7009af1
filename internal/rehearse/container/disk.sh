#!/bin/sh
# Lays a throwaway disk over the image in the working directory. It runs in a
# private mount namespace and writes only to memory, so that everything vanishes
# with the namespace. The private /run also takes systemd-nspawn's own files.
set -eu
# A guest that fills it takes a quarter of the memory, and leaves room for others.
mount -n -t tmpfs -o mode=755,size=25% tmpfs /run
mkdir -m 755 /run/rehearse /run/rehearse/changes /run/rehearse/work /run/rehearse/root
mount -n -t overlay -o lowerdir=.,upperdir=/run/rehearse/changes,workdir=/run/rehearse/work overlay /run/rehearse/root
