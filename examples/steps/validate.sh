#!/bin/sh
if ! grep -Eqx 'port=[0-9]+' etc/app/app.conf; then
	echo "app.conf: $(cat etc/app/app.conf) is not a number" >&2
	exit 3
fi
