#!/usr/bin/env bats
# Several devices at once, on two of pocl's.

load helpers

prepare() {
    export POCL_DEVICES="pthread pthread"
    BOTH=$(bm3d-denoise --list-devices | awk '$3 ~ /^(pthread|cpu)-/ { print $1 }' | paste -sd,)
    [[ $BOTH == *,* ]] || skip "pocl is not installed"
}

# same_on_both TOOL ARGUMENT...
same_on_both() {
    quick "$@" --device "${BOTH%,*}" -O one
    quick "$@" --device "$BOTH" -O two --stats 2>stats.json
    diff -r one two
    rm -r one two
}

@test "both devices take frames of a stack, and the bytes are one device's" {
    make-sample grey 1024 1024 9 "$SCRATCH/clean.tif" stack.tif
    for tool in $TOOLS; do
        same_on_both "$tool" stack.tif
        jq -e '.devices | length == 2 and all(.jobs > 0)' stats.json
    done
}

@test "both devices take bands of a single image" {
    make-sample grey 700 900 1 "$SCRATCH/clean.tif" image.tif
    for tool in bm3d-denoise nlsar-filter sr-upscale; do
        same_on_both $tool image.tif
        jq -e '.devices | all(.jobs > 0)' stats.json
    done
}

@test "small files keep their order" {
    make_archive archive 12
    for tool in $TOOLS; do
        same_on_both "$tool" archive
        jq -se 'map(.input) | length == 12 and . == sort' stats.json
    done
}

@test "the failure of one device ends the run, with no partial output" {
    make-sample grey 1024 1024 9 "$SCRATCH/clean.tif" stack.tif
    cp stack.tif later.tif
    for tool in $TOOLS; do
        FAULT="device 2" LD_PRELOAD=$BUILD/tests/faults.so \
            fails_with 1 "busy or gone" quick "$tool" --device "$BOTH" stack.tif later.tif -O out
        holds_only out
    done
}

@test "a GPU that lacks OpenCL C 1.2 is passed over" {
    make-sample grey 24 16 1 "$SCRATCH/clean.tif" in.tif
    [[ $BOTH == 0:0,* && $(bm3d-denoise --list-devices | wc -l) == 2 ]] || skip "pocl is not alone"
    export LD_PRELOAD=$BUILD/tests/faults.so
    [[ $(FAULT="outdated 2" bm3d-denoise --list-devices) == *gpu* ]]
    FAULT="outdated 1" denoise --stats in.tif -o out.tif 2>&1 | jq -e '.schedule == "cpu"'
}

@test "a list with an absent device is an error" {
    make-sample grey 24 16 1 "$SCRATCH/clean.tif" in.tif
    fails_with 1 "'9:9'" denoise --device "$BOTH,9:9" in.tif -o out.tif
    fails_with 2 "PLATFORM:DEVICE" denoise --device "$BOTH," in.tif -o out.tif
    denoise --device all in.tif -o out.tif
}
