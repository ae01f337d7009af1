#!/bin/sh
set -eu
systemctl daemon-reload
systemctl enable --now site.service
