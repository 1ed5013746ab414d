#!/usr/bin/env bats
# The cache of compiled kernels, and the folder that pocl works in. All tools share that code, so
# these run the one that compiles least.

load helpers

prepare() {
    make-sample grey 48 40 1 "$SCRATCH/clean.tif" in.tif
    compress expected.b3d
    export XDG_CACHE_HOME=$SCRATCH/cache
    CACHE=$XDG_CACHE_HOME/clpix
    mkdir "$XDG_CACHE_HOME"
}

# compress OUTPUT [OPTION...]
compress() {
    b3d-compress --preset fast --no-verify -f in.tif -o "$@"
}

# succeeds compiling|loading [WRAPPER...]: a run gets its kernels that way, and writes the same bytes.
succeeds() {
    local way=loading
    "${@:2}" b3d-compress --preset fast --no-verify -f in.tif -o out.b3d -v 2>log || { cat log && false; }
    if grep -q compiling log; then way=compiling; fi
    [ $way = "$1" ]
    cmp out.b3d expected.b3d
}

need_mounts() {
    unshare -rm mount -t tmpfs none /dev/shm || skip "a user cannot mount here"
}

# mounted COMMANDS COMMAND...: runs it where the shell's COMMANDS have changed the mounts.
mounted() {
    unshare -rm sh -ec "$1"'; exec "$@"' sh "${@:2}"
}

NO_SHM="mount -t tmpfs -o noexec none /dev/shm"

# Starts a run that fills a pipe that nobody reads. Sets PID, and FOLDER to pocl's.
start_waiting() {
    mkfifo fifo
    exec 8<>fifo
    make-sample grey 2048 2048 1 "$SCRATCH/clean.tif" large.tif
    b3d-compress --preset fast --no-verify -c large.tif >fifo 3>&- 8>&- &
    PID=$!
    for ((i = 0; i < 100; i++)); do
        FOLDER=$(find "/proc/$PID/fd" -lname '*/clpix-run-*' -printf '%l\n' | grep -E '@[^/]{6}$') && return
        sleep 0.1
    done
    kill $PID
    false
}

@test "an empty, cut, changed or missing entry is built again" {
    succeeds compiling
    entry=$(echo "$CACHE"/*.program)
    holds_only "$CACHE" "${entry##*/}"
    for damage in empty cut key code missing; do
        case $damage in
        empty) : >"$entry" ;;
        cut) truncate -s -100 "$entry" ;;
        key) printf '?' | dd of="$entry" bs=1 seek=999 conv=notrunc status=none ;;
        code) printf garbage | dd of="$entry" bs=1 seek=$(($(wc -c <"$entry") - 9999)) conv=notrunc status=none ;;
        missing) rm "$entry" ;;
        esac
        succeeds compiling
        succeeds loading
    done
    holds_only "$TMPDIR"
}

@test "pocl is given no folder that outlives a run, whatever the user has set" {
    mkdir pocl
    export POCL_CACHE_DIR=$PWD/pocl
    succeeds compiling
    succeeds loading
    [ -z "$(find pocl "$TMPDIR" "$XDG_CACHE_HOME" -mindepth 1 ! -name clpix ! -name '*.program')" ]
}

@test "processes that start together on an empty cache all finish" {
    pids=()
    for i in 1 2 3; do
        compress $i.b3d &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    for i in 1 2 3; do cmp $i.b3d expected.b3d; done
    succeeds loading
    [ "$(find "$CACHE" -type f | wc -l)" = 1 ]
}

# bats test_tags=mounts
@test "what a full cache cannot take is kept in TMPDIR" {
    need_mounts
    full="mount -t tmpfs -o size=16k none $XDG_CACHE_HOME"
    succeeds compiling mounted "$full"
    succeeds loading mounted "$full"
}

# bats test_tags=mounts
@test "a read-only cache is read, and a damaged entry of it is bypassed" {
    need_mounts
    read_only="mount --bind -o ro $XDG_CACHE_HOME $XDG_CACHE_HOME"
    succeeds compiling
    succeeds loading mounted "$read_only"
    holds_only "$TMPDIR"
    truncate -s -1 "$CACHE"/*.program
    succeeds compiling mounted "$read_only"
    succeeds loading mounted "$read_only"
}

@test "a cache that others can write is not read" {
    succeeds compiling
    chmod o+w "$CACHE"
    succeeds compiling
}

# bats test_tags=mounts
@test "pocl works in TMPDIR or in the cache where /dev/shm cannot serve, and leaves nothing" {
    need_mounts
    succeeds compiling mounted "$NO_SHM"
    succeeds loading mounted "mount -t tmpfs -o size=16k none /dev/shm"
    succeeds loading mounted "$NO_SHM; mount -t tmpfs -o size=16k none $TMPDIR"
    [ -z "$(find "$TMPDIR" "$CACHE" -mindepth 1 ! -name '*.program')" ]
}

# bats test_tags=mounts
@test "no room anywhere is an error of one line" {
    need_mounts
    fails_with 1 "set TMPDIR" mounted "$NO_SHM; mount -t tmpfs -o size=16k none $TMPDIR; export XDG_CACHE_HOME=$TMPDIR" \
        b3d-compress in.tif -o out.b3d
}

@test "a limit on files that the kernels do not fit is an error of one line" {
    limited() { (ulimit -f 16 && compress limited.b3d); }
    fails_with 1 "raise the limit" limited
    succeeds compiling
    fails_with 1 "raise the limit" limited
    succeeds loading
}

@test "a signal removes pocl's folder" {
    start_waiting
    [ -d "$FOLDER" ]
    kill -TERM "$PID"
    wait "$PID" || [ $? = 143 ]
    [ ! -e "$FOLDER" ]
}

@test "the next run removes the folder of a killed process, and not that of a live one" {
    start_waiting
    b3d-compress --list-devices
    [ -d "$FOLDER" ]
    kill -KILL "$PID"
    wait "$PID" || [ $? = 137 ]
    b3d-compress --list-devices
    [ ! -e "$FOLDER" ]
}
