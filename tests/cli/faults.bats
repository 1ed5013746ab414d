#!/usr/bin/env bats
# Whatever goes wrong in a tool, no file looks finished that is not, no input is harmed, and a rerun
# finishes the job. tests/preload/faults.c makes things go wrong.

load helpers

prepare() {
    make-sample grey 160 120 3 "$SCRATCH/clean.tif" in.tif
    cp in.tif "$SCRATCH/original"
    mkdir out
}

# suffering FAULT TOOL ARGUMENT...
suffering() {
    FAULT=$1 LD_PRELOAD=$BUILD/tests/faults.so quick "${@:2}"
}

rerun_finishes() {
    cmp in.tif "$SCRATCH/original"
    quick "$1" in.tif -O out --skip-existing
    quick "$1" in.tif -O "$SCRATCH/plain"
    diff -r out "$SCRATCH/plain"
    rm -r out/* "$SCRATCH/plain"
    holds_only out
    holds_only "$TMPDIR"
}

@test "a signal in the middle of writing leaves nothing" {
    for tool in $TOOLS; do
        for signal in INT TERM KILL; do
            run suffering "signal $(kill -l $signal)" "$tool" in.tif -O out
            [ "$(kill -l "$status")" = $signal ]
            # SIGKILL leaves a hidden file where there is no O_TMPFILE, until the next run.
            [ -z "$(ls out)" ]
            [ $signal = KILL ] || holds_only out
            rerun_finishes "$tool"
        done
    done
}

@test "a full disk gets one line, and leaves the old file" {
    for tool in $TOOLS; do
        quick "$tool" in.tif -O out
        old=$(echo out/*)
        echo old >"$old"
        for writes in 0 1; do
            fails_with 1 "No space left" suffering "full $writes" "$tool" in.tif -O out -f
            [ "$(cat "$old")" = old ]
        done
        rm "$old"
        rerun_finishes "$tool"
    done
}

@test "a failed sync of a file or of its folder fails that input" {
    for tool in $TOOLS; do
        for which in 0 1; do
            fails_with 1 "Input/output error" suffering "unsynced $which" "$tool" in.tif -O out
            holds_only out
        done
    done
}

@test "a closed pipe is a failure" {
    mkfifo pipe
    for tool in $TOOLS; do
        # Opened for reading first, so that opening it for writing does not wait.
        exec 7<>pipe
        exec 8>pipe 7<&-
        run bash -c "$tool $(quick_options "$tool") -o - in.tif >&8"
        [[ $status == 1 && $output == *"Broken pipe"* ]]
    done
}

@test "an input that is cut short while it is read gives no output" {
    make-sample grey 160 120 12 "$SCRATCH/clean.tif" "$SCRATCH/long.tif"
    for tool in $TOOLS; do
        cp "$SCRATCH/long.tif" long.tif
        FAULT_FILE=long.tif fails_with 1 "$tool: long.tif: " suffering "shrink 30000" "$tool" long.tif -O out
        holds_only out
    done
}

@test "a failed allocation on the device gets one line" {
    for tool in $TOOLS; do
        for buffers in 0 1 3; do
            fails_with 1 "out of memory" suffering "memory $buffers" "$tool" in.tif -O out
            holds_only out
        done
        rerun_finishes "$tool"
    done
}

@test "a transfer that fails after it was enqueued leaves no output" {
    for tool in $TOOLS; do
        fails_with 1 "a transfer failed" suffering "transfer 5" "$tool" in.tif -O out
        holds_only out
    done
}

@test "a device that fails ends the batch" {
    make_archive archive 6
    for tool in $TOOLS; do
        fails_with 1 "busy or gone" suffering "device 1" "$tool" archive -O out
        holds_only out
    done
}

@test "of two processes after one output, one wins and the other says so" {
    for tool in $TOOLS; do
        FAULT_COMMAND="$tool $(quick_options "$tool") in.tif -O out" run suffering "rival 1" "$tool" in.tif -O out
        [[ ${#lines[@]} == 1 && $output == *"another process"* ]]
        [ -n "$(ls out)" ]
        rerun_finishes "$tool"
    done
}

@test "under --skip-existing, the loser of that race has skipped its input" {
    for tool in $TOOLS; do
        FAULT_COMMAND="$tool $(quick_options "$tool") in.tif -O out" \
            suffering "rival 1" "$tool" in.tif -O out --skip-existing --stats 2>"$SCRATCH/stats"
        jq -e '.status == "skipped"' "$SCRATCH/stats"
        rerun_finishes "$tool"
    done
}

@test "/dev/null and FIFOs are written to, not replaced" {
    mkfifo fifo
    for tool in $TOOLS; do
        quick "$tool" in.tif -o /dev/null -f
        quick "$tool" in.tif -o - >expected
        timeout 60 cmp fifo expected &
        quick "$tool" in.tif -o fifo -f
        wait $!
        [[ -c /dev/null && -p fifo ]]
    done
}
