#!/bin/sh
set -eu
echo installed >/srv/installed
