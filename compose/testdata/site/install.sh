#!/bin/sh
set -eu
echo "환영 🚀" > /etc/motd
systemctl enable --now nginx
