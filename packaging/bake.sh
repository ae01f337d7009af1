#!/bin/sh
# Installs a liftoff package on the machine that is to become an image. Run it as root.
#
#   bake.sh PACKAGE [standalone]
set -eu

case $1 in
*.deb) dpkg --install "$1" ;;
*.rpm) rpm --upgrade --replacepkgs "$1" ;;
*)
	echo "$1 is neither a .deb nor an .rpm" >&2
	exit 2
	;;
esac
if [ "${2:-}" = standalone ] && [ -d /etc/cloud ]; then
	touch /etc/cloud/cloud-init.disabled
fi
systemctl is-enabled liftoff.service
liftoff clean
