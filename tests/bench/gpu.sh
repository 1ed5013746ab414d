#!/bin/bash
# Each tool's usual job on long inputs in memory, for a GPU host that has no Python. It needs the
# tools and tests/tools on PATH, and the sample data in DATA.
#
# gpu.sh [denoise|volume|store|compress|despeckle|series|upscale|fractal]...
set -euo pipefail
export LC_ALL=C
work=$(mktemp -dp /dev/shm)
trap 'rm -r "$work"' EXIT
cd "$work"

# row LABEL EXPRESSION COMMAND...: awk's expression of the command's seconds and kernel seconds.
row() {
    "${@:3}" --stats 2>&1 | sed -E 's/.*"seconds": ([^,]*), "kernel_seconds": ([^,}]*).*/\1 \2/' |
        awk -v label="$1" "{ seconds = \$1; kernels = \$2; printf \"| %s | %.3g | %.3g |\n\", label, $2 }"
}

denoise() {
    local frames=200 per_frame
    per_frame="1000 * kernels / $frames, $frames / seconds"
    printf '| 2048x2048, 16-bit | kernels, ms | frames a second, file to file |\n| --- | --- | --- |\n'
    make-sample camera 1024 1024 1 clean.tif seed.tif
    mosaic seed.tif 2048 2048 $frames stack.tif
    for options in "--sigma 15" "--sigma 15 --preset "{fast,best,paper} "--preset "{default,fast} "--temporal 2"; do
        read -ra words <<<"$options"
        row "\`$options\`" "$per_frame" bm3d-denoise "${words[@]}" stack.tif -o out.tif
        rm out.tif
    done
    make-sample scmos 512 512 5 dark-seed.tif seed.tif
    mosaic dark-seed.tif 2048 2048 5 dark.tif slices
    mosaic seed.tif 2048 2048 $frames stack.tif slices
    for options in "--preset "{default,fast}{," --dark dark.tif --stripes both"}; do
        read -ra words <<<"$options"
        row "sCMOS, \`$options\`" "$per_frame" bm3d-denoise "${words[@]}" stack.tif -o out.tif
        rm out.tif
    done
}

volume() {
    local slices=256
    printf '\n| 1024x1024x%d, 16-bit, Mvoxel/s | kernels | file to file |\n| --- | --- | --- |\n' $slices
    make-sample camera 256 256 64 clean.tif seed.tif
    mosaic seed.tif 1024 1024 $slices stack.tif slices
    for options in "--preset "{fast,default,best}{," --memory 8G"}; do
        read -ra words <<<"$options"
        row "\`$options\`" "1.048576 * $slices / kernels, 1.048576 * $slices / seconds" \
            bm3d-denoise --volume on "${words[@]}" stack.tif -o out.tif
        rm out.tif
    done
}

store() {
    local frames=100
    printf '\n| 2048x2048x%d, 16-bit | kernels, s | file to file, s |\n| --- | --- | --- |\n' $frames
    make-sample camera 512 512 8 clean.tif seed.tif
    mosaic seed.tif 2048 2048 $frames stack.tif slices
    sr-upscale --scale 1 stack.tif -o stack.zarr
    for kind in tif zarr; do
        row "$kind" "kernels, seconds" bm3d-denoise stack.$kind -o out.$kind
        row "$kind, \`--volume on\`" "kernels, seconds" bm3d-denoise --volume on stack.$kind -o volume.$kind
        rm -r {stack,out,volume}.$kind
    done
}

compress() {
    mosaic "$DATA/microscopy/mm_zyla.ome.tif" 2048 2048 512 stack.tif
    local gigabytes rates start
    gigabytes="$(wc -c <stack.tif) / 1e9"
    rates="$gigabytes / kernels, $gigabytes / seconds"
    printf '\n| 4.3 GB stack, GB/s | kernels | file to file |\n| --- | --- | --- |\n'
    for mode in lossless lossy; do
        options=()
        [ $mode = lossless ] || options=(--step 1 --gain 2.4 --offset 100 --read-noise 1.7)
        row "$mode, encode" "$rates" b3d-compress "${options[@]}" stack.tif --no-verify -o first.b3d
        row "$mode, encode and verify" "$rates" b3d-compress "${options[@]}" stack.tif -o second.b3d
        row "$mode, the same to \`/dev/null\`" "$rates" b3d-compress "${options[@]}" stack.tif -o /dev/null
        row "$mode, decode" "$rates" b3d-compress -d first.b3d -o out.tif
        [ $mode = lossy ] || cmp stack.tif out.tif
        rm first.b3d second.b3d out.tif
    done
    start=$EPOCHREALTIME
    cp stack.tif out.tif
    awk "BEGIN { printf \"| \`cp\` | | %.3g |\n\", $gigabytes / ($EPOCHREALTIME - $start) }"
    rm out.tif
}

despeckle() {
    local preset rates="1000 * kernels, seconds"
    make-radar 512 512 first-seed.tif HH
    make-radar 512 512 second-seed.tif VV
    printf '\n| InSAR | kernels, ms | file to file, s |\n| --- | --- | --- |\n'
    for image in first second; do mosaic $image-seed.tif 2048 2048 1 $image.tif; done
    for preset in fast default best paper; do
        row "2048x2048, $preset" "$rates" nlsar-filter -qf --preset $preset first.tif --pair second.tif -o out.tif
    done
    for image in first second; do mosaic $image-seed.tif 27962 15240 1 $image.tif & done
    wait
    row "27962x15240, default" "$rates" nlsar-filter -qf first.tif --pair second.tif -o out.tif
    rm first.tif second.tif out.tif
}

series() {
    local date
    mkdir dates
    for date in {1..30}; do
        make-radar 512 512 "seed-$date.tif" Intensity_VV looks=4 seed="$date" &&
            mosaic "seed-$date.tif" 4096 4096 1 "dates/$date.tif" &
    done
    wait
    printf '\n| 30 dates of 4096x4096 | kernels, s | file to file, s |\n| --- | --- | --- |\n'
    for options in "" "--temporal "{all,3}; do
        read -ra words <<<"$options"
        nlsar-filter --input intensity "${words[@]}" --series dates -O out --stats 2>&1 |
            sed -E 's/.*"seconds": ([^,]*), "kernel_seconds": ([^,}]*).*/\1 \2/' |
            awk -v label="$options" '{ seconds += $1; kernels += $2 }
                END { printf "| `--series %s` | %.3g | %.3g |\n", label, kernels, seconds }'
        rm -r out
    done
    rm -r dates seed-*.tif
}

# video FRAMES: 4:2:0, from luma.tif and chroma.tif.
video() {
    { echo FRAME && recode luma.tif && recode chroma.tif; } >frame
    echo "YUV4MPEG2 W1920 H1080 F60:1 C420mpeg2"
    for ((i = 0; i < $1; i++)); do cat frame; done
}

upscale() {
    local preset frames
    mosaic "$DATA/denoise/set12/08.png" 1920 1080 1 luma.tif
    mosaic "$DATA/denoise/set12/10.png" 960 1080 1 chroma.tif
    printf '\n| 1920x1080 to 3840x2160 | kernels, ms | frames a second, file to file |\n| --- | --- | --- |\n'
    for preset in default:200 fast:50 best:20 paper:50; do
        frames=${preset#*:}
        video "$frames" >in.y4m
        row "4:2:0, ${preset%:*}" "1000 * kernels / $frames, $frames / seconds" \
            sr-upscale --preset "${preset%:*}" in.y4m -o out.y4m
        rm out.y4m
    done
    frac-sample 1920 1080 10 420jpeg >pan.y4m
    { head -1 pan.y4m && for _ in {1..20}; do tail -n+2 pan.y4m; done; } >in.y4m
    row "4:2:0, \`--temporal 3\`" "5 * kernels, 200 / seconds" sr-upscale --temporal 3 in.y4m -o out.y4m
    rm in.y4m pan.y4m out.y4m
}

# city.y4m to and fro, so that it has no cuts.
fractal() {
    local city=$DATA/video/city.y4m frames=1760 rates preset
    rates="1000 * kernels / $frames, $frames / seconds"
    tail -n +2 "$city" | split -d -b $((6 + 704 * 576 * 3 / 2)) - city-
    cat city-{00..11} city-{10..01} >turn
    { head -1 "$city" && for ((i = 0; i < frames / 22; i++)); do cat turn; done; } >in.y4m
    printf '\n| 704x576, 4:2:0 | kernels, ms | frames a second, file to file |\n| --- | --- | --- |\n'
    for preset in fast paper default; do
        row "encode, $preset" "$rates" fractal-encode --preset $preset -f in.y4m
    done
    row "encode, \`--bpp 0.25\`" "$rates" fractal-encode --bpp 0.25 -f in.y4m
    row decode "$rates" fractal-encode -d in.y4m.frac -o out.y4m
    rm in.y4m.frac out.y4m
    rates="1000 * kernels / 12, 12 / seconds"
    row "encode, 12 frames" "$rates" fractal-encode "$city" -o in.y4m.frac
    row "decode, 12 frames" "$rates" fractal-encode -d in.y4m.frac -o out.y4m
    rm city-* turn in.y4m in.y4m.frac out.y4m
}

[ $# -gt 0 ] || set -- denoise volume store compress despeckle series upscale fractal
for part in "$@"; do "$part"; done
