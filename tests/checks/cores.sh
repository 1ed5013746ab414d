#!/bin/bash
# cores.sh OBJECT...: names the writable static data of these objects, and their calls that change
# the whole process. A program that calls a core as a library could share neither.
set -euo pipefail

# A constant that holds pointers lies in .data.rel.ro, which nm's letters count as writable.
nm --print-file-name --format=sysv "$@" | tr -d ' ' | awk -F'|' '
$7 ~ /^(\.t?data|\.t?bss|\*COM\*)/ && $7 !~ /^\.data\.rel\.ro/ {
    print $1 ": a core has no writable static data"
    faults++
}
$3 == "U" && $1 ~ /:((set|unset|put|clear)env|(__sysv_)?signal|sigaction)$/ {
    print $1 ": a core leaves the environment and signals alone"
    faults++
}
END { exit faults > 0 }'
