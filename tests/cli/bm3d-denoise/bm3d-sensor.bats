#!/usr/bin/env bats
# --dark and --stripes as users give them.

load ../helpers

@test "an sCMOS camera's result comes within 1.5 dB of that of a camera with no pattern" {
    make-sample camera 256 192 5 clean.tif even.tif
    make-sample scmos 256 192 5 dark.tif uneven.tif
    bm3d-denoise even.tif -o best.tif
    bm3d-denoise uneven.tif -o plain.tif
    bm3d-denoise --dark dark.tif --stripes both uneven.tif -o corrected.tif
    floor=$(psnr clean.tif best.tif | jq '. - 1.5')
    at_most "$(psnr clean.tif plain.tif)" "$floor"
    at_least "$(psnr clean.tif corrected.tif)" "$floor"
}

@test "dark frames are checked, and never overwritten" {
    make-sample scmos 64 48 2 dark.tif image.tif
    make-sample camera 48 64 1 clean.tif turned.tif
    cp dark.tif kept.tif
    fails_with 2 "missing.tif" bm3d-denoise --dark missing.tif image.tif -o out.tif
    fails_with 1 "same region and binning" bm3d-denoise --dark dark.tif turned.tif -o out.tif
    fails_with 1 "taken with no light" bm3d-denoise -q --dark image.tif dark.tif -o out.tif
    fails_with 2 "no effect on --estimate" bm3d-denoise --estimate --stripes rows image.tif
    fails_with 1 "dark.tif" bm3d-denoise --dark dark.tif image.tif -f -o dark.tif
    cmp dark.tif kept.tif
    [ ! -e out.tif ]
}

# bats test_tags=oclgrind
@test "the corrections are clean under oclgrind, in both schedules" {
    need_oclgrind
    make-sample scmos 37 35 2 dark.tif image.tif
    for schedule in cpu gpu; do
        CLPIX_SCHEDULE=$schedule grind taskset -c 0 bm3d-denoise --strength 0 --sigma 10 \
            --dark dark.tif --stripes both image.tif -f -o out.tif
    done
}
