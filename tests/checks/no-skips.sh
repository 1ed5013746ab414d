#!/bin/bash
# no-skips.sh COMMAND...: runs it, and fails if it does, or if bats or cmocka report a skipped test.
set -euo pipefail

log=$(mktemp)
trap 'rm "$log"' EXIT
"$@" 2>&1 | tee "$log"
if grep -aE '^ok .* # skip|^# skipped|^\[  SKIPPED \]' "$log"; then
    echo "The tests above were skipped; install what they need." >&2
    exit 1
fi
