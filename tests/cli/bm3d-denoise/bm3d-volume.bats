#!/usr/bin/env bats
# --volume as users meet it.

load ../helpers

# describe FILE LINE...: gives a stack of 8 pages an ImageJ description.
describe() {
    tiffset -s 270 "$(printf '%s\n' ImageJ=1.54 images=8 "${@:2}")" "$1"
}

# is_volume FILE [OPTION...]: what --stats says.
is_volume() {
    bm3d-denoise -q --preset fast --stats "$@" -f -o out.tif 2>&1 | jq .volume
}

@test "only a Z axis with a stated spacing makes a volume unasked" {
    need_program tiffset
    make-sample camera 96 64 8 clean.tif stack.tif
    [ "$(is_volume stack.tif)" = false ]
    [ "$(is_volume stack.tif --volume on)" = true ]
    describe stack.tif slices=8 unit=micron
    [ "$(is_volume stack.tif)" = false ]
    describe stack.tif frames=8 unit=micron spacing=0.3
    [ "$(is_volume stack.tif)" = false ]
    describe stack.tif slices=8 unit=micron spacing=0.3
    [ "$(is_volume stack.tif --volume off)" = false ]
    [ "$(is_volume stack.tif --temporal 0)" = false ]
    [ "$(is_volume stack.tif)" = true ]
    bm3d-denoise -v --preset fast stack.tif -f -o out.tif 2>&1 | grep "as a volume, in cubes"
    fails_with 1 "or --volume off" bm3d-denoise -q --memory 2M stack.tif -o no.tif
    fails_with 2 "exclude each other" bm3d-denoise --volume on --temporal 1 stack.tif -o no.tif
}

@test "a resumed series of slices gets the same bytes" {
    need_program tiffsplit
    make-sample camera 64 48 9 clean.tif stack.tif
    mkdir slices
    tiffsplit stack.tif slices/z
    find slices -type f | sort >list
    local run=(bm3d-denoise -q --preset fast --volume on --series --files-from list -O out)
    "${run[@]}"
    cp -r out whole
    find out -name 'zaa[bg].tif' -print -delete | grep -c . | grep -x 2
    "${run[@]}" --skip-existing
    diff -r whole out
}

# bats test_tags=oclgrind
@test "cubes are clean under oclgrind, in both schedules" {
    need_oclgrind
    make-sample camera 48 16 5 clean.tif stack.tif
    export OCLGRIND_LOCAL_MEM_SIZE=49152 OCLGRIND_UNIFORM_WRITES=1
    for schedule in cpu gpu; do
        CLPIX_SCHEDULE=$schedule grind bm3d-denoise -v --volume on --preset fast --steps 1 \
            --sigma 8 stack.tif -f -o out.tif 2>log
        grep "in cubes" log
    done
}
