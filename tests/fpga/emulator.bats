#!/usr/bin/env bats
# The tools on Intel's FPGA emulator, beside pocl. Without the emulator these fail.

load ../cli/helpers
load ../cli/fractal-encode/fractal

prepare() {
    bm3d-denoise --list-devices | grep -q $'\tfpga\t' || { echo "no emulator; run make setup-fpga" && return 1; }
    make-sample grey 75 58 1 grey-clean.tif grey.tif
    make-sample colour 41 37 1 colour-clean.tif colour.tif
    make-sample camera 601 70 2 camera-clean.tif camera.tif
}

# on_both SCHEDULE TOOL INPUT OPTION...: leaves cpu.out and fpga.out.
on_both() {
    "${@:2}" --device cpu -f -o cpu.out
    timeout 600 "${@:2}" --device fpga -f -o fpga.out --stats 2>stats.json
    grep '^{' stats.json | jq -e --arg schedule "$1" '.schedule == $schedule and (.device | test("FPGA"))'
}

# filters_alike CLEAN
filters_alike() {
    at_least "$(psnr cpu.out fpga.out)" 50
    at_most "$(jq -n "$(psnr "$1" cpu.out) - $(psnr "$1" fpga.out) | fabs")" 0.02
}

@test "auto and all never take the emulator" {
    for choice in auto all; do
        denoise --device $choice grey.tif -f -o out.tif --stats 2>&1 | jq -e '.schedule != "stream" and (tostring | test("FPGA") | not)'
    done
    mkdir alone
    cp "$OCL_ICD_VENDORS/intel-fpga-emulator.icd" alone
    OCL_ICD_VENDORS=$PWD/alone fails_with 1 "no device matches" denoise grey.tif -f -o out.tif
}

@test "bm3d-denoise streams both steps, grey and colour" {
    for steps in 1 2; do
        for kind in grey colour; do
            on_both stream bm3d-denoise $kind.tif --preset paper --sigma 25 --steps $steps --channels "$([ $kind = grey ] && echo separate || echo joint)"
            filters_alike $kind-clean.tif
        done
    done
}

@test "bm3d-denoise streams a camera's stack, in tiles, and an image smaller than a patch" {
    on_both stream bm3d-denoise camera.tif --preset paper --window 20 --memory 6M
    filters_alike camera-clean.tif
    make-sample grey 5 3 1 tiny-clean.tif tiny.tif
    on_both stream bm3d-denoise tiny.tif --preset paper --sigma 25
    at_least "$(psnr cpu.out fpga.out)" 50
}

@test "bm3d-denoise filters a volume with ordinary kernels" {
    make-sample camera 64 48 8 volume-clean.tif volume.tif
    on_both cpu bm3d-denoise volume.tif --volume on --sigma 10
    filters_alike volume-clean.tif
    bm3d-denoise -v --volume on --sigma 10 volume.tif -f -o cpu.out 2>&1 | grep "in cubes"
}

@test "b3d-compress streams, byte for byte" {
    make-sample camera 300 600 1 flat.tif tall.tif
    for preset in paper default; do
        for options in camera.tif colour.tif flat.tif "tall.tif --step 4 --gain 2 --offset 100 --read-noise 1.5"; do
            read -ra options <<<"$options"
            on_both stream b3d-compress "${options[@]}" --preset $preset
            cmp cpu.out fpga.out
            b3d-compress -t --device fpga cpu.out
        done
    done
}

@test "fractal-encode streams the paper's search, byte for byte" {
    for kind in grey colour; do
        on_both stream fractal-encode $kind.tif --preset paper
        cmp cpu.out fpga.out
    done
}

@test "other presets and tools run their ordinary kernels" {
    on_both cpu bm3d-denoise grey.tif --sigma 25 --preset fast
    filters_alike grey-clean.tif
    on_both cpu nlsar-filter grey.tif --input amplitude --looks 8 --preset paper
    filters_alike grey-clean.tif
    make-sample grey 150 116 1 large.tif "$SCRATCH/noisy.tif"
    on_both cpu sr-upscale grey-clean.tif --preset paper
    filters_alike large.tif
    on_both cpu b3d-compress camera.tif --coder deflate
    cmp cpu.out fpga.out
    on_both cpu fractal-encode colour.tif
    cmp cpu.out fpga.out
}

@test "every kernel of fractal-encode gives the same bytes, at 8 and at 16 bits" {
    make_inputs 150 70
    everything fpga env CLPIX_DEVICE=fpga
    diff -r cpu fpga
}

@test "fractal-encode reads the golden files, and writes the same bytes for a fade" {
    CLPIX_DEVICE=fpga golden_files_decode
    fractal-encode -d "$ROOT/tests/golden/frac/v2/fade.frac" -o fade.y4m
    on_both cpu fractal-encode fade.y4m
    cmp cpu.out fpga.out
}

@test "a binary that was built from a written source is all that a run needs" {
    for run in "bm3d-denoise-1xu8 --sigma 25" b3d-compress-paper fractal-encode-paper; do
        read -r design options <<<"$run"
        read -ra command <<<"${design%-*} grey.tif --preset paper --device fpga $options"
        fpga-compile "$BUILD/fpga/$design.cl" >"$design.aocx"
        "${command[@]}" -f -o compiled.out
        XDG_CACHE_HOME=$SCRATCH/$design "${command[@]}" -f -o loaded.out --fpga-binary "$design.aocx" -v 2>log
        cmp compiled.out loaded.out
        [ "$(grep -c compiling log)" = 0 ]
    done
    paper=(bm3d-denoise --preset paper --sigma 25 -o out.tif)
    fails_with 1 "needs a binary of bm3d-denoise-3xu8.cl" "${paper[@]}" colour.tif --device fpga --fpga-binary bm3d-denoise-1xu8.aocx
    fails_with 1 "not a binary" "${paper[@]}" grey.tif --device fpga --fpga-binary grey.tif
    fails_with 1 "--device fpga" "${paper[@]}" grey.tif --device cpu --fpga-binary bm3d-denoise-1xu8.aocx
    [ ! -e out.tif ]
}

@test "beside a faster kind of device, the emulator is left out" {
    both=$(bm3d-denoise --list-devices | awk '!seen[$2]++ { print $1 }' | paste -sd,)
    denoise grey.tif -f -o alone.tif
    fails_with 0 "only the fastest kind of device" denoise grey.tif -f -o both.tif --device "$both"
    cmp alone.tif both.tif
}
