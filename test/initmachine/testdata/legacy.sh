#!/bin/sh
### BEGIN INIT INFO
# Provides: legacy
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in
start) touch /run/legacy ;;
stop) rm -f /run/legacy ;;
status) exec test -e /run/legacy ;;
esac
echo "$1" >>/srv/events
