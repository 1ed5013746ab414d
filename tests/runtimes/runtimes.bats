#!/usr/bin/env bats
# The tools agree with this machine's own results on Mesa's rusticl, which has another compiler and
# no doubles, on pocl 5, and on pocl held to SSE2, where every intrinsic takes its portable body.

load ../cli/helpers

prepare() {
    make-sample grey 75 58 1 clean.tif grey.tif
}

on_own() {
    OCL_ICD_VENDORS=pocl.icd "$@"
}

# rusticl's CPU device ends any loop after 65,535 rounds, so the inputs here are small.
on_rusticl() {
    OCL_ICD_VENDORS=${RUSTICL_ICD:-rusticl.icd} RUSTICL_ENABLE=llvmpipe "$@"
}

on_pocl5() {
    OCL_ICD_VENDORS=$POCL5_ICD "$@"
}

on_sse2() {
    POCL_KERNELLIB_NAME=sse2 POCL_LLVM_CPU_NAME=x86-64 on_own "$@"
}

# everywhere CHECK EXTENSION COMMAND...: CHECK passes on the own output and each other one.
everywhere() {
    for runtime in own rusticl pocl5 sse2; do
        "on_$runtime" "${@:3}" -qf -o "$runtime.$2"
        [ $runtime = own ] || "$1" "own.$2" "$runtime.$2"
    done
}

alike() {
    at_least "$(psnr "$1" "$2")" 55
}

@test "the runtimes are four different ones" {
    for runtime in own rusticl pocl5 sse2; do "on_$runtime" sr-upscale --list-devices | cut -f3; done >names
    [ "$(sort -u names | wc -l)" = 4 ]
    grep -q llvmpipe names
}

@test "bm3d-denoise filters 8-bit samples, 32-bit integers and doubles" {
    everywhere alike tif bm3d-denoise grey.tif
    for type in Int32 Float64; do
        gdal_translate -q -ot $type -scale 0 255 -1000000 -997450 grey.tif wide.tif
        everywhere alike tif bm3d-denoise wide.tif
        at_most "$(psnr wide.tif rusticl.tif)" 30
    done
}

@test "sr-upscale enlarges them" {
    everywhere alike tif sr-upscale clean.tif
    for type in UInt32 Float64; do
        gdal_translate -q -ot $type -scale 0 255 0 1000000 -a_nodata 0 clean.tif wide.tif
        everywhere alike tif sr-upscale wide.tif
    done
}

@test "sr-upscale takes detail from other frames" {
    frac-sample 48 40 3 1 pan.tif
    everywhere alike tif sr-upscale --preset fast --temporal 1 pan.tif
}

@test "nlsar-filter filters amplitudes in doubles, and a pair" {
    gdal_translate -q -ot Float64 grey.tif wide.tif
    everywhere alike tif nlsar-filter --input amplitude --looks 4 wide.tif
    make-radar 64 48 first.tif HH
    make-radar 64 48 second.tif VV
    everywhere alike tif nlsar-filter first.tif --pair second.tif
    for runtime in own rusticl; do
        "on_$runtime" nlsar-filter -qf first.tif --pair second.tif -o pair.tif --quicklook "$runtime.png"
    done
    alike own.png rusticl.png
}

@test "nlsar-filter filters a time series" {
    make-radar 48 40 dates.tif Amplitude_VV looks=4 pages=3 gain=100
    everywhere alike tif nlsar-filter --looks 4 --temporal all dates.tif
}

@test "b3d-compress writes and reads the same bytes" {
    make-sample camera 301 70 2 clean.tif camera.tif
    everywhere cmp b3d b3d-compress camera.tif --step 1 --gain 2 --offset 100 --read-noise 1.5
    everywhere cmp b3d b3d-compress camera.tif
    mv own.b3d camera.b3d
    everywhere cmp tif b3d-compress -d camera.b3d
    cmp camera.tif rusticl.tif
}

@test "fractal-encode writes and reads the same bytes" {
    frac-sample 72 56 5 420jpeg >clip.y4m
    everywhere cmp frac fractal-encode clip.y4m
    mv own.frac clip.frac
    everywhere cmp y4m fractal-encode -d clip.frac
}
