#!/usr/bin/env bats
# libb3d gives what the tool restores, and the tool decodes with it where there is no device.

load ../helpers
load b3d

without_device() {
    OCL_ICD_VENDORS=$SCRATCH/none CLPIX_DEVICE=auto b3d-compress "$@"
}

# reads_as ARCHIVE FILE: byte for byte.
reads_as() {
    b3d-library read "$1" 2 >"$SCRATCH/read" && cmp "$SCRATCH/read" "$2"
}

@test "the libraries show only the functions of b3d.h, and need no OpenCL" {
    grep -o 'b3d_[a-z_]*(' "$ROOT/b3d-compress/libb3d/b3d.h" | tr -d '(' | sort -u >declared
    nm -g --defined-only "$BUILD/lib/libb3d.a" | awk 'NF == 3 { print $3 }' | sort | diff - declared
    nm -D --defined-only "$BUILD/lib/libb3d.so" | awk '{ print $3 }' | sort | diff - declared
    readelf -d "$BUILD/lib/libb3d.so" | grep NEEDED >needed
    run grep -vE '\[(libdeflate|libm|libc|ld-linux|libasan|libubsan)' needed
    [ "$status" = 1 ]
    nm -u "$BUILD/lib/libb3d.a" >called
    run grep -wE 'stderr|stdout|printf|puts|perror|exit' called
    [ "$status" = 1 ]
    grep -q libasan needed || "$ROOT/tests/checks/cores.sh" "$BUILD/lib/libb3d.a" | grep -v ':report_scope:' | diff - /dev/null
}

@test "the golden archives of every version read as they restore, on every target" {
    for folder in "$ROOT"/tests/golden/b3d/v*; do
        without_device -q -d "$folder" -O out
        while read -r name _ pixels; do
            echo "$name"
            [ "$(recode "out/$name" | sha256sum)" = "$pixels  -" ]
            for target in portable avx2 avx512; do
                B3D_TARGET=$target b3d-library read "$folder/$name.b3d" >got
                [[ $name == recoded-* || $folder/$name == */v2/lossy ]] || cmp got "out/$name"
                same_pixels got "out/$name"
            done
        done <"$folder/sums"
        rm -r out
    done
}

@test "the golden frames decode, in the library and in plain C" {
    for folder in "$ROOT"/tests/golden/frame/v*; do
        while read -r name samples; do
            [ "$(b3d-reference "$folder/$name.frame" | sha256sum)" = "$samples  -" ]
            [ "$(b3d-library decode <"$folder/$name.frame" | sha256sum)" = "$samples  -" ]
        done <"$folder/sums"
    done
}

@test "any layout reads back, and a recoded one has its pixels uncompressed" {
    b3d-sample draw 24
    b3d-compress -q --recode plain-* packed-*
    for file in plain-*.tif; do reads_as "$file.b3d" "$file"; done
    for file in packed-*.tif; do
        b3d-library read "$file.b3d" >read.tif
        same_pixels read.tif "$file"
    done
}

@test "a lossy archive reads as -d restores it, and a recoded one keeps its tags" {
    need_program tiffdump
    b3d-sample camera u16 200 90 1 8 plain.tif zct
    b3d-sample camera u16 200 90 3 2 packed.tif lzw private be planar tiled
    make-sample colour 300 200 1 "$SCRATCH/clean.png" photo.png
    lossy -q plain.tif packed.tif
    b3d-compress -q --recode photo.png
    b3d-compress -d ./*.b3d -O out
    reads_as plain.tif.b3d out/plain.tif
    for file in packed.tif photo.png; do
        b3d-library read $file.b3d >read-$file
        same_pixels read-$file out/$file
    done
    same_by tail -n 2 read-packed.tif out/packed.tif
    other_tags() { tiffdump "$1" | tail -n +2 | grep -vE '^(Directory|Compression|Predictor|Strip|Tile|RowsPer)'; }
    same_by other_tags read-packed.tif packed.tif
}

@test "a damaged chunk is an error for its bytes alone" {
    b3d-sample padded u16 1100 1000 1 3 in.tif
    b3d-compress in.tif
    mapfile -t heads < <(grep -abo 'B3[CI]' in.tif.b3d | cut -d: -f1)
    [ ${#heads[@]} = 4 ]
    field() { od -An -tu4 -j $((heads[1] - 1 + $1)) -N4 in.tif.b3d | tr -d ' '; }
    { head -c "$(field 32)" in.tif && head -c "$(field 20)" /dev/zero && tail -c +$(($(field 32) + $(field 20) + 1)) in.tif; } >wanted
    # The chunk's head, its body, and with them the header and the index.
    for places in $((heads[1] + 20)) $((heads[1] + 200)) "$((heads[1] + 20)) 70" "$((heads[1] + 200)) $((heads[3] + 70))"; do
        cp in.tif.b3d bad.b3d
        for place in $places; do flip bad.b3d "$place"; done
        b3d-library read bad.b3d 2 >got 2>lost || true
        [ "$(cat lost)" = "$(field 20)" ]
        cmp got wanted
    done
    head -c $((heads[2] + 100)) in.tif.b3d >cut.b3d
    b3d-library read cut.b3d >got 2>lost || true
    [ "$(cat lost)" = $(($(wc -c <in.tif) - $(field 32) - $(field 20))) ]
    cmp -n $(($(field 32) + $(field 20))) got in.tif
}

@test "opening says what is wrong" {
    echo text >text
    b3d-damage newer "$ROOT/tests/golden/b3d/v1/fast.b3d" newer
    head -c 70 newer0.b3d >short
    fails_with 1 "cannot be opened" b3d-library read absent
    fails_with 1 "cannot be opened" b3d-library read .
    fails_with 1 "not a b3d archive" b3d-library read text
    fails_with 1 "use a newer" b3d-library read newer0.b3d
    fails_with 1 "damaged or truncated" b3d-library read short
}

@test "a 64x64x64 frame is within 3% of its share of a large stack" {
    make-sample camera 256 64 64 "$SCRATCH/clean.tif" stack.tif
    recode stack.tif | od -An -v -tx2 -w128 >rows
    for step in 0 1; do
        if [ $step = 0 ]; then b3d-compress -f stack.tif; else lossy -qf stack.tif; fi
        for column in 1 2 3 4; do
            sed -n "$column~4p" rows | perl -ne 'print pack "v*", map hex, split' | b3d-library encode 2 $step 64 64 64
        done >frames
        at_most "$(wc -c <frames)" $(($(wc -c <stack.tif.b3d) * 103 / 100))
    done
}

@test "-d, -t and --compare need no device, but compressing does" {
    b3d-sample camera u16 1100 1000 1 3 in.tif
    b3d-compress in.tif
    without_device -dc in.tif.b3d | cmp - in.tif
    is_silent without_device -t in.tif.b3d
    without_device --compare in.tif in.tif.b3d
    without_device -d --pages 1 in.tif.b3d -o page.tif
    holds_pages page.tif in.tif 1 1
    flip in.tif.b3d 5000
    fails_with 1 "fails its checksum" without_device -t in.tif.b3d
    fails_with 1 "no OpenCL device" without_device -t --device gpu in.tif.b3d
    fails_with 1 "no OpenCL device" without_device -f in.tif
}

@test "the example in libb3d(3) builds with pkg-config, shared and static, and runs" {
    make -sC "$ROOT" -o libb3d install-libb3d BUILD="$BUILD" PREFIX="$PWD/usr"
    sed -n '/^#include <b3d.h>/,/^\.Ed/p' "$ROOT/man/libb3d.3" | sed '$d; s/\\e/\\/g' >example.c
    export PKG_CONFIG_PATH=$PWD/usr/lib/pkgconfig
    compile=(cc -Wall -Werror example.c)
    ! readelf -d usr/lib/libb3d.so | grep -q libasan || compile+=("-fsanitize=address,undefined")
    # shellcheck disable=SC2046 # several words
    "${compile[@]}" $(pkg-config --cflags --libs libb3d) -Wl,-rpath,"$PWD/usr/lib" -o shared
    b3d-sample camera u16 200 90 1 2 in.tif
    b3d-compress in.tif
    ./shared in.tif.b3d | cmp - in.tif
    rm usr/lib/libb3d.so*
    # shellcheck disable=SC2046 # several words
    "${compile[@]}" $(pkg-config --static --cflags --libs libb3d) -o static
    ./static in.tif.b3d | cmp - in.tif
}
