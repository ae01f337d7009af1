#!/bin/bash
set -euo pipefail
# shellcheck source=/dev/null
. /etc/liftoff/env

folder=/etc/app
mkdir -p "${folder}"
printf '%s' "${GREETING}" >"${folder}/greeting"
printf '%s' "${BUCKET:?}" >"${folder}/bucket"
