#!/bin/bash
set -euo pipefail

printf '%s' "${NOTICE:?}" >/etc/motd
