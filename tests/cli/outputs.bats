#!/usr/bin/env bats
# Outputs appear whole or not at all, and inputs come to no harm.

load helpers

prepare() {
    make-sample grey 24 16 1 "$SCRATCH/clean.tif" in.tif
}

# Runs a command line with a terminal on all three standard streams.
on_terminal() {
    script --quiet --return --command "$1" /dev/null
}

@test "a bad input gets one line and no output" {
    : >empty.tif
    echo "not an image" >text.tif
    head -c 200 in.tif >cut.tif
    for bad in empty.tif text.tif cut.tif missing.tif; do
        fails_with 1 "bm3d-denoise: $bad: " denoise $bad -o out.tif
    done
    fails_with 1 "standard input" denoise -o out.tif </dev/null
    holds_only . cut.tif empty.tif in.tif text.tif
}

@test "-o needs a file in a folder that exists" {
    fails_with 1 "folder does not exist" denoise in.tif -o nowhere/out.tif
    fails_with 1 "is a folder" denoise in.tif -f -o .
    fails_with 1 "Not a directory" denoise in.tif -O in.tif
    holds_only . in.tif
}

@test "an existing output needs -f or --skip-existing" {
    echo old >out.tif
    fails_with 1 "already exists" denoise in.tif -o out.tif
    denoise in.tif -o out.tif --skip-existing
    fails_with 1 "/dev/null" denoise /dev/null -o out.tif -f
    [ "$(cat out.tif)" = old ]
    denoise in.tif -o out.tif -f
    at_least "$(psnr in.tif out.tif)" 20
    holds_only . in.tif out.tif
}

@test "an input is not overwritten under any name" {
    cp in.tif copy
    ln in.tif hard.tif
    ln -s in.tif soft.tif
    for name in in.tif "$PWD/../work/in.tif" hard.tif soft.tif; do
        fails_with 1 "never overwritten" denoise in.tif -f -o "$name"
    done
    fails_with 1 "never overwritten" denoise in.tif -f -O .
    fails_with 1 "never overwritten" denoise -f -o hard.tif <in.tif
    fails_with 1 "never overwritten" sh -c 'bm3d-denoise in.tif >>in.tif'
    cmp in.tif copy
}

@test "two outputs that are one file are refused, however they are spelt" {
    mkdir sub
    ln -s . here
    ln -s out.tif soft.tif
    for name in ./out.tif sub/../out.tif "$PWD/out.tif" here/out.tif soft.tif; do
        fails_with 2 "cannot share a file" quick nlsar-filter in.tif -f -o out.tif --enl "$name"
    done
    echo old >out.tif
    ln out.tif hard.tif
    fails_with 2 "cannot share a file" quick nlsar-filter in.tif -f -o out.tif --enl hard.tif
    [ "$(cat out.tif)" = old ]
}

@test "so are the outputs of two inputs" {
    mkdir -p in/a in/b out/a
    cp in.tif in/a
    cp in.tif in/b
    ln -s a out/b
    fails_with 2 "both in/a/in.tif and in/b/in.tif" denoise in -O out -f
    rm out/b
    mkdir out/b
    ln -s ../a/in.tif out/b/in.tif
    fails_with 2 "both in/a/in.tif and in/b/in.tif" denoise in -O out -f
    echo old >out/a/in.tif
    ln -f out/a/in.tif out/b/in.tif
    fails_with 2 "both in/a/in.tif and in/b/in.tif" denoise in -O out -f
    denoise in -O out --skip-existing
}

@test "each output is synced, then named, and then its folder is synced" {
    need_program strace
    mkdir in
    for i in $(seq 12); do cp in.tif "in/$i.tif"; done
    for tool in $TOOLS; do
        read -ra options < <(quick_options "$tool")
        ASAN_OPTIONS=detect_leaks=0 strace -qy -ff -e trace=fsync,link,linkat,renameat2 -o "$SCRATCH/$tool" \
            "$tool" "${options[@]}" in -O "$tool"
        # A log for each thread, in which no name may outnumber the synced files.
        awk -v folder="$PWD/$tool" -v name="\"$tool/" '
            FNR == 1 { faults += unsynced; synced = unsynced = 0 }
            /^fsync/ && index($0, "<" folder "/") { synced++ }
            /^fsync/ && index($0, "<" folder ">") { unsynced = 0 }
            /^(link|rename).*= 0$/ && index($0, name) { named++; unsynced = 1; faults += synced-- < 1 }
            END { exit faults || unsynced || named != 12 }' "$SCRATCH/$tool".*
    done
}

@test "pipes, FIFOs and devices carry the same bytes as files" {
    denoise in.tif -o file.tif
    denoise < <(cat in.tif) | cmp - file.tif
    denoise <(cat in.tif) -o - | cmp - file.tif
    denoise in.tif -o /dev/stdout >redirected.tif
    cmp redirected.tif file.tif
    mkfifo fifo
    timeout 60 cmp fifo file.tif &
    denoise in.tif -o fifo
    wait $!
    [ -p fifo ]
    holds_only "$TMPDIR"
}

@test "a plain TIFF's pixels go straight to a pipe, and a run that fails sends no file that opens" {
    mosaic in.tif 1024 1024 12 large.tif # more than the memory and the pipe hold
    bm3d-denoise --sigma 0 large.tif -o file.tif
    bm3d-denoise --sigma 0 large.tif | cmp - file.tif
    { echo before && bm3d-denoise --sigma 0 large.tif; } >joined
    tail -c +8 joined | cmp - file.tif
    # This reader cuts the input once it has the header.
    bm3d-denoise --sigma 0 --memory 8M large.tif |
        { dd bs=8 count=1 status=none && truncate -s 1000 large.tif && cat; } >cut.tif || true
    [ -s cut.tif ]
    fails_with 1 cut.tif bm3d-denoise --sigma 0 cut.tif -o out.tif
}

@test "a missing TMPDIR is named" {
    TMPDIR=nowhere fails_with 1 TMPDIR denoise in.tif
}

@test "a full disk gets one line and leaves the old file" {
    fails_with 1 "No space left" sh -c 'bm3d-denoise --sigma 10 in.tif >/dev/full'
    # The OpenCL runtime's own files must stay under the limit, so the output is the larger.
    make-sample camera 1024 1024 2 "$SCRATCH/clean.tif" large.tif
    echo old >out.tif
    fails_with 1 "out.tif: " bash -c 'ulimit -f 3500; bm3d-denoise --sigma 0 large.tif -f -o out.tif'
    [ "$(cat out.tif)" = old ]
    holds_only . in.tif large.tif out.tif
}

@test "a closed pipe or a closed standard output is a failure" {
    make-sample camera 512 512 1 "$SCRATCH/clean.tif" large.tif
    fails_with 1 "Broken pipe" bash -o pipefail -c 'bm3d-denoise --sigma 0 large.tif | true'
    fails_with 1 "standard output" sh -c 'bm3d-denoise --sigma 0 in.tif >&-'
}

@test "a terminal is neither written to nor waited on" {
    fails_with 2 "is a terminal" on_terminal 'bm3d-denoise in.tif'
    fails_with 1 "is a terminal" on_terminal 'bm3d-denoise --sigma 10 in.tif -o /dev/stdout'
    fails_with 2 "no input" on_terminal 'bm3d-denoise -o out.tif'
}

@test "a terminal shows a progress bar, unless -q is given" {
    # An input that comes late stands in for a long run.
    slow='{ sleep 2; cat in.tif; } | bm3d-denoise --sigma 10 --preset fast -f -o out.tif'
    [[ $(on_terminal "$slow") == *"%  0:00:"*" left"*$'\r\e[K' ]]
    [ -z "$(on_terminal "$slow -q")" ]
}
