#!/bin/bash
# Adds the golden archives of the current format version N to the folder vN beside this script,
# with the SHA-256 of each one's stream and pixels. Run it once, with build/bin and build/tests on
# PATH, when the version rises. The archives of earlier versions must never be made again.
set -euo pipefail
folder=$(dirname "$0")/v$1
mkdir "$folder"
cd "$folder"

# golden NAME 'ARGUMENTS OF b3d-sample' [OPTION...]
golden() {
    local -a sample
    read -ra sample <<<"$2"
    b3d-sample "${sample[@]:0:6}" sample.tif "${sample[@]:6}"
    add "$1" sample.tif "${@:3}"
}

# add NAME FILE [OPTION...]
add() {
    b3d-compress "${@:3}" "$2" -o "$1.b3d"
    b3d-compress -d "$1.b3d" -o restored
    echo "$1 $(b3d-reference "$1.b3d" | sha256sum | cut -c-64) $(recode restored | sha256sum | cut -c-64)" >>sums
    rm "$2" restored
}

# Only a recoded file needs version 2.
golden recoded-tiff 'camera u16 40 30 1 2 lzw private' --recode
golden recoded-tiles 'camera i16 50 20 3 1 lzw planar tiled be' --recode
golden lossy 'extremes u16 140 40 1 1 lzw' --step 1 --gain 2 --offset 100 --read-noise 1.5
make-sample colour 40 30 1 clean.png sample.png
rm clean.png
add recoded-png sample.png --recode
