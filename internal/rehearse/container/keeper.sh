#!/bin/sh
# Follows disk.sh: holds a guest's namespaces open until standard input ends,
# then removes the guest. The input also ends when the caller is killed, which is
# why this is a process of its own.
hierarchy=$1 # where the host mounts cgroup2
cgroup=$2    # the guest's, to be made under it

remove_guest() {
	for _ in $(seq 1000); do
		echo 1 >"$cgroup/cgroup.kill"
		if find "$cgroup" -depth -type d -delete 2>/dev/null; then
			return
		fi
		sleep 0.01
	done
	echo "cannot remove $cgroup" >&2
	exit 1
}

ip link set lo up
# The Ec2 datasource warns unless there is a network card, which is all that a kernel
# without veth costs. Both ends are down and in the guest, so it leads nowhere.
ip link add eth0 type veth peer name veth0 2>/dev/null || :
# A host with the hybrid layout looks like any other to the guest.
if [ "$hierarchy" != /sys/fs/cgroup ]; then
	mount -n --bind "$hierarchy" /sys/fs/cgroup
fi
cgroup=/sys/fs/cgroup$cgroup

trap '' HUP INT TERM PIPE
mkdir "$cgroup"
if [ ! -e "$cgroup/cgroup.kill" ]; then
	rmdir "$cgroup"
	echo "real boots need Linux 5.14 or later" >&2
	exit 1
fi
trap remove_guest EXIT
echo ready
read -r _ || true
