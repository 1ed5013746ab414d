#!/bin/bash
# Runs each tool on generated samples, prints quality and time, and leaves before and after
# pictures in BUILD/demo. `make demo` calls it with BUILD.
set -euo pipefail
export LC_ALL=C
build=$(cd "$1" && pwd)
PATH=$build/bin:$build/tests:$PATH
rm -rf "$build/demo"
mkdir "$build/demo"
cd "$build/demo"

# Runs a tool and sets $seconds to its own measure, which leaves out compiling the kernels.
timed() {
    echo "\$ $*"
    "$@" --stats 2>stats.json || { cat stats.json >&2 && return 1; }
    seconds=$(grep '^{' stats.json | jq .seconds)
    rm stats.json
}

# denoise CLEAN NOISY RESULT [OPTION...]
denoise() {
    timed bm3d-denoise "${@:4}" "$2" -o "$3"
    printf '  PSNR %s dB -> %s dB in %.2f s\n' "$(psnr "$1" "$2")" "$(psnr "$1" "$3")" "$seconds"
}

# The camera sample lies between its offset and 500.
show_stack() {
    preview 100 500 "$1" "$2"
}

demo_bm3d_denoise() {
    make-sample grey 512 512 1 grey-clean.png grey-before.png
    denoise grey-clean.png grey-before.png grey-after.png --sigma 25
    make-sample colour 512 512 1 colour-clean.png colour-before.png
    denoise colour-clean.png colour-before.png colour-after.png
    denoise stack-clean.tif stack.tif stack-denoised.tif
    show_stack stack-denoised.tif stack-after-denoising.png
}

# archive NAME [OPTION...]
archive() {
    timed b3d-compress "${@:2}" stack.tif -o "$1.b3d"
    printf '  ratio %.2f in %.2f s\n' "$(jq -n "$(wc -c <stack.tif) / $(wc -c <"$1.b3d")")" "$seconds"
    timed b3d-compress -d "$1.b3d" -o "$1.tif"
    if cmp -s stack.tif "$1.tif"; then
        printf '  the same bytes in %.2f s\n' "$seconds"
    else
        printf '  PSNR against the noise-free scene %s dB -> %s dB in %.2f s\n' \
            "$(psnr stack-clean.tif stack.tif)" "$(psnr stack-clean.tif "$1.tif")" "$seconds"
    fi
}

demo_b3d_compress() {
    archive lossless
    cmp stack.tif lossless.tif
    archive lossy --step 1 --gain 2 --offset 100 --read-noise 1.5
    show_stack lossy.tif stack-after-lossy-archive.png
}

demo_sr_upscale() {
    make-sample colour 512 512 1 enlarged-truth.png noisy.png
    rm noisy.png
    resample 0.25 enlarged-truth.png enlarged-before.png
    resample 4 enlarged-before.png enlarged-lanczos.png
    timed sr-upscale --scale 4 enlarged-before.png -o enlarged-after.png
    printf '  PSNR %s dB with Lanczos -> %s dB in %.2f s\n' "$(psnr enlarged-truth.png enlarged-lanczos.png)" \
        "$(psnr enlarged-truth.png enlarged-after.png)" "$seconds"
    make-jpeg 60 enlarged-before.png jpeg-before.jpg
    resample 4 jpeg-before.jpg jpeg-lanczos.png
    timed sr-upscale --scale 4 jpeg-before.jpg -o jpeg-after.png
    printf '  PSNR %s dB with Lanczos -> %s dB in %.2f s\n' "$(psnr enlarged-truth.png jpeg-lanczos.png)" \
        "$(psnr enlarged-truth.png jpeg-after.png)" "$seconds"
    frac-sample 384 384 7 1 pan-truth.tif
    resample 0.25 pan-truth.tif pan.tif
    timed sr-upscale --scale 4 pan.tif -o pan-alone.tif
    timed sr-upscale --scale 4 --temporal 3 pan.tif -o pan-temporal.tif
    printf '  7 frames: PSNR %s dB one by one -> %s dB in %.2f s\n' "$(psnr pan-truth.tif pan-alone.tif)" \
        "$(psnr pan-truth.tif pan-temporal.tif)" "$seconds"
    preview 0 255 pan-alone.tif pan-before.png
    preview 0 255 pan-temporal.tif pan-after.png
}

demo_nlsar_filter() {
    make-radar 512 512 first.tif HH
    make-radar 512 512 second.tif VV
    make-radar 512 512 true-phase.tif phase looks=0
    make-radar 512 512 raw-phase.tif phase
    timed nlsar-filter first.tif --pair second.tif -o insar.tif --quicklook insar-quicklook.png
    printf '  phase error %.2f rad -> %.2f rad in %.2f s\n' \
        "$(radar-measure phase-error true-phase.tif 0 raw-phase.tif 0)" \
        "$(radar-measure phase-error true-phase.tif 0 insar.tif 1)" "$seconds"
    preview -3.2 3.2 raw-phase.tif insar-before.png
    preview -3.2 3.2 insar.tif insar-after.png 1
}

demo_fractal_encode() {
    make-sample colour 512 512 1 fractal-before.png unused.png
    timed fractal-encode --bpp 0.25 fractal-before.png -o image.frac
    printf '  %d bytes in %.2f s\n' "$(wc -c <image.frac)" "$seconds"
    timed fractal-encode -d image.frac -o fractal-after.png
    printf '  PSNR %s dB in %.2f s\n' "$(psnr fractal-before.png fractal-after.png)" "$seconds"
    timed fractal-encode -d --scale 3 image.frac -o fractal-after-x3.png
    printf '  the same code at 1536x1536 in %.2f s\n' "$seconds"
    frac-sample 352 288 48 420jpeg >video.y4m
    timed fractal-encode video.y4m
    printf '  48 frames, ratio %d, in %.2f s\n' $(($(wc -c <video.y4m) / $(wc -c <video.y4m.frac))) "$seconds"
    rm unused.png video.y4m
}

make-sample camera 512 512 8 stack-clean.tif stack.tif
show_stack stack.tif stack-before.png
for tool in "$build"/bin/*; do
    tool=${tool##*/}
    printf '\n== %s\n' "$tool"
    "demo_${tool//-/_}"
done
contact-sheet before-after.png colour-before.png colour-after.png stack-before.png stack-after-lossy-archive.png \
    insar-before.png insar-after.png enlarged-lanczos.png enlarged-after.png fractal-before.png fractal-after.png
printf '\nThe pictures are in %s\n' "$PWD"
