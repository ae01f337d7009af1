#!/bin/sh
set -eu
mkdir -p /etc/app
