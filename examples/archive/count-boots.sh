#!/bin/sh
echo "$INSTANCE_ID booted" >>/var/log/boots.log
