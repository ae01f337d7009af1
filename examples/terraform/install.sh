#!/bin/sh
set -eu
folder=/etc/app
mkdir -p "${folder}"
