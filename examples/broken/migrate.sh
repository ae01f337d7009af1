#!/bin/sh
set -eu
echo "migrating the database"
curl --fail --silent --show-error http://127.0.0.1:5432/migrate
