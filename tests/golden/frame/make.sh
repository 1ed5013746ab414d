#!/bin/bash
# Adds the golden frames of the frame's current version N to the folder vN beside this script, with
# the SHA-256 of each one's samples. Run it once, with build/tests on PATH, when the version rises.
# The frames of earlier versions must never be made again.
set -euo pipefail
folder=$(dirname "$0")/v$1
mkdir "$folder"
cd "$folder"

# golden NAME 'ARGUMENTS OF b3d-sample' TYPE STEP SIDE...
golden() {
    # shellcheck disable=SC2086 # several words
    b3d-sample $2 sample.tif
    recode sample.tif | b3d-library encode "${@:3}" >"$1.frame"
    echo "$1 $(b3d-reference "$1.frame" | sha256sum | cut -c-64)" >>sums
    rm sample.tif
}

golden plain 'camera u16 300 9 1 1' 2 0 9 300
golden tiles 'camera u16 64 33 1 9' 2 0 9 33 64
golden colour 'camera i8 21 40 3 1' 1 0 1 40 21 3
golden float 'camera f32 50 30 1 1' 7 0 1500
golden lossy 'extremes u16 70 20 1 3' 2 1 3 20 70
golden stored 'random u16 9 5 1 2' 3 0 2 5 9
