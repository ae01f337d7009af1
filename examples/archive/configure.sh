#!/bin/sh
set -eu
# shellcheck source=/dev/null
. /etc/liftoff/env
mkdir -p /etc/app
echo "tier=$TIER" >/etc/app/app.conf
