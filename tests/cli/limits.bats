#!/usr/bin/env bats
# Modest devices, headers that claim too much, and the limits on metadata.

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

# rewrite FILE TAG NEW_TAG TYPE COUNT VALUE: replaces an entry in the first directory of a
# little-endian classic TIFF.
rewrite() {
    local directory entries at word
    directory=$(od -An -j4 -N4 -tu4 "$1")
    entries=$(od -An -j$((directory)) -N2 -tu2 "$1")
    for ((at = directory + 2; entries-- > 0; at += 12)); do
        [ $(($(od -An -j$at -N2 -tu2 "$1"))) = "$2" ] || continue
        for word in $(($3 | $4 << 16)) "$5" "$6"; do
            printf '%b' "$(printf '\\%03o' $((word & 255)) $((word >> 8 & 255)) $((word >> 16 & 255)) $((word >> 24)))"
        done | dd of="$1" bs=1 seek=$((at)) conv=notrunc status=none
        return
    done
    return 1
}

# describe FILE BYTES: the bytes that will be appended to the TIFF become its description.
describe() {
    rewrite "$1" 284 270 2 "$2" "$(stat -c %s "$1")"
}

letters() {
    head -c "$1" /dev/zero | tr '\0' a
}

# The caps are far below what believing the header would take. ASan cannot start under the second.
capped() {
    (
        ulimit -t 10
        [[ $(ldd "$BUILD/bin/$1") == *libasan* ]] || ulimit -d 300000
        # Without --step, b3d-compress takes any file as plain bytes.
        if [ "$1" = b3d-compress ]; then quick "$@" --step 1; else quick "$@"; fi
    )
}

@test "a header that claims more than the limits, or than its file holds, is refused at once" {
    make-sample grey 40 24 1 "$SCRATCH/clean.tif" sound.tif
    recode -c deflate sound.tif packed.tif
    for base in sound packed; do
        for side in 1000000 2000000000; do
            cp $base.tif bad-$base-$side.tif
            for tag in 256 257; do rewrite bad-$base-$side.tif $tag $tag 4 1 $side; done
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

@test "metadata past the limits is refused without being read" {
    make-sample grey 40 24 1 sound.png sound.tif
    for bytes in 1100000000 3000000000; do
        cp sound.tif bad-$bytes.tif
        describe bad-$bytes.tif $bytes
        truncate -s +$bytes bad-$bytes.tif
    done
    head -c 33 sound.png >bad-long.png
    printf '\x50\0\0\0tEXt' >>bad-long.png
    truncate -s +$((0x50000004)) bad-long.png
    tail -c +34 sound.png >>bad-long.png
    add-texts Comment 10001 0 <sound.png >bad-many.png
    for tool in $TOOLS; do
        for bad in bad-*; do
            fails_with 1 "its metadata is past the limit" capped "$tool" "$bad" -o out
        done
    done
    printf 'YUV4MPEG2 W2 H2 X%s\n' "$(letters 1016)" >long.y4m
    fails_with 1 "past the limit of 1023 bytes" capped sr-upscale long.y4m -o out
    [ ! -e out ]
}

@test "compressed texts share one limit" {
    make-sample grey 40 24 1 "$SCRATCH/clean.png" sound.png
    add-texts Title 1 1000 <sound.png | add-texts Comment 1 30 >bad.png
    fails_with 1 "its metadata is past the limit" capped bm3d-denoise bad.png -o out
}

@test "large metadata below the limits is carried whole" {
    make-sample grey 40 24 1 sound.png long.tif
    letters $((20 << 20)) >text
    describe long.tif $((20 << 20))
    cat text >>long.tif
    # The description comes after more chunks, and has more bytes, than libpng allows by default.
    add-texts Description 1 20 <sound.png | add-texts Comment 2000 0 >long.png
    for input in long.tif long.png; do
        recode $input out.tif
        tr -c a '\n' <out.tif | grep aaaaaaaa | tr -d '\n' | cmp - text
    done
}

@test "a flaw in a PNG's metadata gets a warning" {
    make-sample grey 40 24 1 "$SCRATCH/clean.png" sound.png
    add-texts "" 1 0 <sound.png >flawed.png
    [[ $(recode flawed.png out.tif 2>&1) == *"has a flaw (zTXt: bad keyword)"* ]]
}

@test "a stack with more planes than libtiff reads directories keeps ImageJ's form" {
    make-sample grey 1 1 1 "$SCRATCH/clean.tif" long.tif
    text=$'ImageJ=1.53t\nimages=1048577\n'
    describe long.tif ${#text}
    printf '%s\0' "$text" >>long.tif
    rewrite long.tif 273 273 4 1 "$(stat -c %s long.tif)"
    letters 1048577 >>long.tif
    recode long.tif out.tif
    recode out.tif | cmp - <(letters 1048577)
    fails_with 1 "over 1048576 pages" recode -c deflate long.tif packed.tif
}
