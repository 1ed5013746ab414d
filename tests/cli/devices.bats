#!/usr/bin/env bats
# Several devices at once, on two of pocl's.

load helpers

prepare() {
    export POCL_DEVICES="pthread pthread" OCL_ICD_VENDORS=pocl.icd
    [ -e /etc/OpenCL/vendors/pocl.icd ] || skip "pocl is not installed"
    BOTH=0:0,0:1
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

# first_is_gpu N COMMAND...: to the command, the first device is a GPU with OpenCL C 1.N.
first_is_gpu() {
    FAULT="outdated $1" LD_PRELOAD=$BUILD/tests/faults.so "${@:2}"
}

@test "a GPU that lacks OpenCL C 1.2 is passed over" {
    make-sample grey 24 16 1 "$SCRATCH/clean.tif" in.tif
    [[ $(first_is_gpu 2 bm3d-denoise --list-devices) == *gpu* ]]
    first_is_gpu 1 denoise --stats in.tif -o out.tif 2>&1 | jq -e '.schedule == "cpu"'
}

@test "of a GPU and a CPU only the GPU works, and the run says so" {
    make-sample grey 24 16 1 "$SCRATCH/clean.tif" in.tif
    for order in 0:0,0:1 0:1,0:0; do
        fails_with 0 "leaving out 0:1" first_is_gpu 2 quick b3d-compress --device $order -f in.tif
        first_is_gpu 2 quick b3d-compress --device $order -qf --stats in.tif 2>&1 |
            jq -e '.schedule == "gpu" and .devices == null'
    done
    is_silent quick b3d-compress --device "$BOTH" -f in.tif
}

@test "a list with an absent device is an error" {
    make-sample grey 24 16 1 "$SCRATCH/clean.tif" in.tif
    fails_with 1 "'9:9'" denoise --device "$BOTH,9:9" in.tif -o out.tif
    fails_with 2 "PLATFORM:DEVICE" denoise --device "$BOTH," in.tif -o out.tif
    denoise --device all in.tif -o out.tif
}

# with_fault FAULT COMMAND...
with_fault() {
    CLPIX_DEVICE=auto FAULT=$1 LD_PRELOAD=$BUILD/tests/faults.so "${@:2}"
}

@test "if the GPU that auto chose cannot build a kernel, the next device does all the work" {
    make_archive archive 6
    for tool in $TOOLS; do
        quick "$tool" archive -O wanted
        for programs in 0 1; do
            with_fault "build $programs" quick "$tool" archive -O out --stats 2>log
            [[ $(quick_options "$tool") == *--quiet* ]] || [ "$(grep -c 'so the next device' log)" = 1 ]
            grep '^{' log | jq -se 'length == 6 and all(.status == "done" and .schedule == "cpu")'
            diff -r wanted out
            rm -r out
        done
        rm -r wanted
    done
}

@test "a pipe moves to the next device only before it is read, and a named GPU is never replaced" {
    make-sample grey 24 16 1 "$SCRATCH/clean.tif" in.tif
    upscale=(quick sr-upscale)
    "${upscale[@]}" in.tif -o wanted.tif
    with_fault "build 0" "${upscale[@]}" - -o out.tif < <(cat in.tif)
    cmp wanted.tif out.tif
    fails_with 1 "a pipe cannot start again" with_fault "build 1" "${upscale[@]}" in.tif -o /dev/null
    run with_fault "build 0" "${upscale[@]}" --device gpu in.tif -o not.tif
    [[ $status == 1 && $output == *"do not compile"* && ! -e not.tif ]]
}

@test "auto prefers a discrete GPU, and all takes each card once" {
    make-sample grey 24 16 1 "$SCRATCH/clean.tif" in.tif
    opened() {
        with_fault "cards $1" b3d-compress --device "$2" -vf in.tif 2>&1 |
            sed -n 's/.*running on \([0-9:]*\),.*/\1/p' | paste -sd' '
    }
    [ "$(opened 0 auto)" = 0:0 ]
    [ "$(opened 1 auto)" = 0:1 ]
    [ "$(opened 1 gpu)" = 0:1 ]
    [ "$(opened 1 all)" = 0:1 ]
    [ "$(opened 0 all)" = "0:0 0:1" ]
    [ "$(opened 2 all)" = 0:0 ]
}
