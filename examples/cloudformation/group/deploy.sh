#!/bin/bash
set -euo pipefail

mkdir -p /etc/app
printf '%s' "${RELEASE:?}" >/etc/app/release
