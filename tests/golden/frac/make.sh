#!/bin/bash
# Adds the golden files of the current format version N to the folder vN beside this script, with
# the SHA-256 of each one's video or pixels. Run it once, with build/bin and build/tests on PATH,
# as `make.sh N` when the version rises. The files of earlier versions must never be made again.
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
frac-sample 64 40 20 420jpeg >in.y4m && add long in.y4m --quality 40
frac-sample 64 48 12 420jpeg | ffmpeg -v error -i - -vf fade=out:2:12 in.y4m && add fade in.y4m
frac-sample -12 90 70 2 1 in.tif && add deep in.tif --bpp 2
frac-sample -16 50 40 1 3 in.tif && add deep-colour in.tif
frac-sample -10 60 44 9 420p10 >in.y4m && add deep-video in.y4m
frac-sample 40 30 1 4 small.png && ffmpeg -v error -i small.png -vf format=rgba64be,scale=47:35 in.png &&
    rm small.png && add deep-alpha in.png
frac-sample -16 40 30 1 1 in.tif && recode in.tif >in.raw &&
    raw2tiff -M -w 40 -l 30 -d sshort -c none in.raw in.tif && rm in.raw && add signed in.tif
ffmpeg -v error -f lavfi -i testsrc=s=48x36 -frames 1 -vf "format=gbrap,geq=interpolation=nearest:\
a='255*lt(X,30)':r='if(lt(X,30),r(X,Y),9)':g='g(X,Y)*lt(X,30)':b='b(X,Y)*lt(X,30)'" in.png && add matte in.png
for seed in 1 2 3 4 5 6; do frac-forge $seed forged-$seed.frac; done
for file in *.frac; do echo "${file%.frac} $(frac-reference "$file" | sha256sum | cut -c-64)"; done >sums
