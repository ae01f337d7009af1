#!/bin/sh
exec systemctl start --no-block liftoff.service
