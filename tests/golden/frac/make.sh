#!/bin/bash
# Adds the golden files of the current format version N to the folder vN beside this script, with
# the SHA-256 of each one's video or pixels. Run it once, with build/bin and build/tests on PATH,
# when the version rises. The files of earlier versions must never be made again.
set -euo pipefail
folder=$(dirname "$0")/v$1
mkdir "$folder"
cd "$folder"

# add NAME INPUT [OPTION...]
add() {
    fractal-encode "${@:3}" "$2" -o "$1.frac"
    rm "$2"
}

frac-sample 150 97 1 1 in.png && add grey in.png --preset best
frac-sample 67 45 1 4 in.png && add alpha in.png --quality 70
frac-sample 1 1 1 3 in.png && add dot in.png
frac-sample 1030 9 1 3 in.png && add tiles in.png --quality 30
frac-sample 40 33 3 1 in.tif && add stack in.tif --quality 95
frac-sample 90 70 6 420jpeg 4 >in.y4m && add video in.y4m
frac-sample 45 31 4 422 >in.y4m && add paper in.y4m --preset paper
for seed in 1 2 3 4; do frac-forge $seed forged-$seed.frac; done
for file in *.frac; do echo "${file%.frac} $(frac-reference "$file" | sha256sum | cut -c-64)"; done >sums
