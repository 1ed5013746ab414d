#!/usr/bin/env bats
# Modest devices, and headers that claim too much.

load helpers

on_small_device() {
    FAULT="small 128" LD_PRELOAD=$BUILD/tests/faults.so "$@"
}

@test "the GPU schedules fit 32 KiB of local memory and work-groups of 256" {
    make-sample grey 40 24 1 "$SCRATCH/clean.tif" in.tif
    export CLPIX_SCHEDULE=gpu
    for tool in $TOOLS; do
        on_small_device quick "$tool" --preset best in.tif -O "$tool"
    done
}

@test "no buffer is larger than a device's 128 MB, however large the budget" {
    make-sample grey 256 256 1 "$SCRATCH/clean.tif" seed.tif
    for tool in $TOOLS; do
        side=$([ "$tool" = sr-upscale ] && echo 3000 || echo 5900)
        mosaic seed.tif "$side" "$side" 1 in.tif
        on_small_device quick "$tool" --memory 16G in.tif -o /dev/null
    done
}

# claim FILE TAG VALUE: sets a number in the first directory of a little-endian classic TIFF.
claim() {
    local directory entries at
    directory=$(od -An -j4 -N4 -tu4 "$1")
    entries=$(od -An -j$((directory)) -N2 -tu2 "$1")
    for ((at = directory + 2; entries-- > 0; at += 12)); do
        [ $(($(od -An -j$at -N2 -tu2 "$1"))) = "$2" ] || continue
        printf '%b' "$(printf '\\%03o' 4 0 1 0 0 0 $(($3 & 255)) $(($3 >> 8 & 255)) $(($3 >> 16 & 255)) $(($3 >> 24)))" |
            dd of="$1" bs=1 seek=$((at + 2)) conv=notrunc status=none
        return
    done
    return 1
}

# The caps are far below what believing the header would take. ASan cannot start under the second.
capped() {
    (
        ulimit -t 5
        [[ $(ldd "$BUILD/bin/$1") == *libasan* ]] || ulimit -d 300000
        quick "$@"
    )
}

@test "a header that claims more than the limits, or than its file holds, is refused at once" {
    make-sample grey 40 24 1 "$SCRATCH/clean.tif" sound.tif
    recode -c deflate sound.tif packed.tif
    for base in sound packed; do
        for side in 1000000 2000000000; do
            cp $base.tif bad-$base-$side.tif
            for tag in 256 257; do claim bad-$base-$side.tif $tag $side; done
        done
    done
    printf 'YUV4MPEG2 W2000000000 H2000000000 F25:1\nFRAME\n' >bad-side.y4m
    printf 'YUV4MPEG2 W60000 H60000 F25:1\nFRAME\n' >bad-frame.y4m
    for tool in $TOOLS; do
        for bad in bad-*; do
            fails_with 1 "$tool: $bad: " capped "$tool" "$bad" -o out
            [[ $(capped "$tool" "$bad" -o out 2>&1) != *"out of memory"* ]]
        done
    done
    [ ! -e out ]
}
