#!/usr/bin/env bats
# b3d-compress, lossless: what comes back, on every schedule, and the command line around it.

load ../helpers
load b3d

# restores ORIGINALS RESTORED: plain-* byte for byte, and the others with the same pixels.
restores() {
    for original in "$1"/*; do
        case ${original##*/} in
        plain-*) cmp "$original" "$2/${original##*/}" ;;
        *) same_pixels "$original" "$2/${original##*/}" ;;
        esac
    done
}

@test "every layout, type and coder comes back, from the same bytes on both schedules" {
    mkdir in
    (cd in && b3d-sample draw 33)
    b3d-sample sparse u16 300 70 1 1 in/plain-sparse.tif be
    b3d-sample extremes i16 257 600 1 1 in/plain-tall.tif
    for method in --preset={fast,default,best,paper} --coder=deflate; do
        b3d-compress -q --recode "$method" in -O "cpu$method"
        b3d-compress -d "cpu$method" -O "out$method"
        restores in "out$method"
        for original in in/plain-*; do
            b3d-reference "cpu$method/${original##*/}.b3d" | cmp - "$original"
        done
    done
    for method in --preset={default,paper} --coder=deflate; do
        CLPIX_SCHEDULE=gpu b3d-compress -q --recode "$method" in -O "gpu$method"
        diff -r "cpu$method" "gpu$method"
    done
}

# bats test_tags=avx2
@test "pocl's AVX2 kernels write the same bytes" {
    grep -qw avx2 /proc/cpuinfo || skip "this processor has no AVX2"
    b3d-sample extremes u16 515 70 1 2 in.tif
    b3d-compress in.tif
    POCL_KERNELLIB_NAME=avx2 POCL_LLVM_CPU_NAME=haswell b3d-compress -c in.tif | cmp - in.tif.b3d
}

@test "the golden archives of every version still decode, in the tool and in plain C" {
    for folder in "$ROOT"/tests/golden/b3d/v*; do
        b3d-compress -q -d "$folder" -O out
        while read -r name stream pixels; do
            echo "$name"
            [ "$(b3d-reference "$folder/$name.b3d" | sha256sum)" = "$stream  -" ]
            restored=out/$name
            [ "$(recode "$restored" | sha256sum)" = "$pixels  -" ]
            [[ $name == lossy* || $name == recoded-* || $(sha256sum <"$restored") == "$stream  -" ]]
        done <"$folder/sums"
        rm -r out
    done
}

@test "many chunks: the memory budget and the schedule do not show in the archive" {
    b3d-sample camera u16 1100 1000 1 5 in.tif
    b3d-compress in.tif
    b3d-compress --memory 1M --no-verify -c in.tif | cmp - in.tif.b3d
    CLPIX_SCHEDULE=gpu b3d-compress -c in.tif | cmp - in.tif.b3d
    b3d-compress -dc in.tif.b3d | cmp - in.tif
}

@test "extreme shapes: a row longer than a chunk, one column, many channels, many pages" {
    mkdir in
    b3d-sample labels u16 2200000 2 1 1 in/plain-wide.tif
    b3d-sample camera u16 2200000 1 1 1 in/packed-wide.tif lzw
    b3d-sample camera u8 1 70000 1 1 in/plain-tall.tif
    b3d-sample camera u16 20 9 301 1 in/plain-spectral.tif
    b3d-sample camera u16 5 3 1 3000 in/plain-pages.tif
    b3d-compress --recode in -O archives
    b3d-compress -d archives -O out
    restores in out
    b3d-compress -d --pages 0 archives/plain-wide.tif.b3d -o page.tif
    same_by recode page.tif in/plain-wide.tif
}

@test "random data grows by under 1%, a constant stack shrinks 200 times, and holes cost nothing" {
    for type in u8 u16 f32; do
        b3d-sample random $type 300 300 1 2 random.tif
        at_least "$(stat_of ratio -c random.tif)" 0.9901
        b3d-sample constant $type 256 256 1 16 constant.tif
        at_least "$(stat_of ratio -c constant.tif)" 200
    done
    b3d-sample camera u16 400 400 1 1 dense.tif
    b3d-sample sparse u16 400 400 1 1 sparse.tif
    at_least "$(stat_of ratio -c sparse.tif)" "$(stat_of 'ratio * 0.99' -c dense.tif)"
}

@test "the microscopy files reach their ratios, and the uncompressed ones their checksums" {
    need_data
    for floor in fast:2.15 default:2.42 best:2.48; do
        at_least "$(stat_of ratio --recode --preset "${floor%:*}" "$DATA/microscopy" -O "${floor%:*}" |
            jq -s 'map(log) | add / length | exp')" "${floor#*:}"
    done
    b3d-compress -d default -O out
    diff -r -x scanr_ccd.tif "$DATA/microscopy" out
    same_pixels {"$DATA/microscopy",out}/scanr_ccd.tif
}

@test "pipes work in both directions" {
    b3d-sample camera u16 90 70 1 3 plain.tif
    b3d-sample camera u16 90 70 1 3 packed.tif lzw
    through() { cat; }
    through <plain.tif | b3d-compress | through | b3d-compress -d | through >copy.tif
    cmp plain.tif copy.tif
    through <packed.tif | b3d-compress --recode | through | b3d-compress -d | through >out.tif
    same_pixels packed.tif out.tif
    b3d-compress -c plain.tif | b3d-compress -d --pages 2 | through >page.tif
    holds_pages page.tif plain.tif 2 2
    b3d-compress plain.tif
    b3d-compress -l <plain.tif.b3d >list
    b3d-compress -c plain.tif | b3d-compress -l | diff - list
    holds_only "$TMPDIR"
}

@test "--pages gives the pages of any layout" {
    for layout in be planar tiled lzw; do
        b3d-sample camera u16 100 50 3 4 $layout.tif $layout
        b3d-compress --recode $layout.tif
        b3d-compress -d --pages 1-2 $layout.tif.b3d
        holds_pages $layout.pages-1-2.tif $layout.tif 1 2
    done
    fails_with 1 "has no page 4; give --pages within 0-3" b3d-compress -d --pages 2-4 be.tif.b3d
}

@test "a mirror has every file, with its mode and time" {
    mkdir -p in/day
    b3d-sample camera u16 50 40 1 1 in/day/a.tif
    head -c 500 in/day/a.tif >in/broken.tif
    echo notes >in/notes.txt
    seq 1500000 >in/log
    touch in/empty
    chmod 640 in/day/a.tif
    touch -d '2001-02-03 04:05:06.789' in/day/a.tif
    run b3d-compress in -O archives
    [[ $status == 0 && $output == *"broken.tif: archived byte for byte"* ]]
    b3d-compress -d archives -O out
    diff -r in out
    [ "$(stat -c '%a %y' in/day/a.tif)" = "$(stat -c '%a %y' out/day/a.tif)" ]
}

@test "the original is neither deleted nor overwritten" {
    b3d-sample camera u16 50 40 1 1 a.tif
    b3d-compress a.tif
    fails_with 1 "already exists" b3d-compress -d a.tif.b3d
    fails_with 1 "not a b3d archive" b3d-compress -t a.tif
    cp a.tif.b3d a.archive
    fails_with 1 "name the output with -o" b3d-compress -d a.archive
    fails_with 1 "cannot write" b3d-compress a.tif -o /dev/full
    holds_only . a.archive a.tif a.tif.b3d
}

@test "the archive and its folder are synced" {
    need_program strace
    b3d-sample camera u16 50 40 1 1 a.tif
    ASAN_OPTIONS=detect_leaks=0 strace -qy -e trace=fsync -o "$SCRATCH/calls" b3d-compress a.tif
    grep "fsync([0-9]*<$PWD/" "$SCRATCH/calls"
    grep "fsync([0-9]*<$PWD>" "$SCRATCH/calls"
}

@test "-l shows shape, mode and ratio" {
    b3d-sample camera i16 50 40 3 2 a.tif
    b3d-compress a.tif
    run b3d-compress -l a.tif.b3d
    [[ $output == *"2 pages of 50x40, 3 channels, i16"*"lossless, byte for byte"* ]]
    [[ $output == *"ratio     $(awk "BEGIN { printf \"%.3f\", 24000 / $(wc -c <a.tif.b3d) }")" ]]
}

@test "options that contradict each other are wrong usage" {
    fails_with 2 "exclude each other" b3d-compress -d -l a
    fails_with 2 "exclude each other" b3d-compress -c -o b a
    fails_with 2 "give it with -d" b3d-compress --pages 1-2 a
    fails_with 2 "A-B" b3d-compress -d --pages 2-1 a
    fails_with 2 "are for compressing" b3d-compress -d --step 1 a
    fails_with 2 "are for compressing" b3d-compress -t --recode a
    fails_with 2 "add --step" b3d-compress --gain 2 a
    fails_with 2 "--step" b3d-compress --step 0 a
    fails_with 2 "leave out --coder" b3d-compress --preset paper --coder rans a
}

@test "tiny files that share jobs get the archives, messages and statistics of one at a time" {
    mkdir in
    for i in 1 2 3 4 5; do
        b3d-sample camera u16 $((60 + i)) 50 1 "$i" "in/$i-plain.tif"
        b3d-sample camera u16 70 $((40 + i)) 1 1 "in/$i-packed.tif" lzw
        seq "${i}00" >"in/$i-text"
    done
    cp in/1-plain.tif in/6-more.tif
    head -c 99 in/1-plain.tif >in/6-short.tif
    export CLPIX_SCHEDULE=gpu
    for compress in "b3d-compress --recode" lossy; do
        for memory in 150M 1G; do # the first has room for one input at a time
            mkdir -p "$memory/out"
            $compress -q in/2-plain.tif -O "$memory/out"
            (cd $memory && $compress ../in -O out --skip-existing --stats --memory $memory 2>&1 |
                sed -E 's/"(kernel_)?seconds": [^,}]*//g; s/("skipped").*/\1/' >log)
        done
        diff -r 150M 1G
        [ "$(grep -c '"done"' 1G/log)" -ge 15 ]
        rm -r 150M 1G
    done
}

@test "fewer tiny files share a job under a low limit on open files" {
    mkdir in
    b3d-sample camera u16 60 50 1 1 in/0.tif
    for i in $(seq 40); do cp in/0.tif "in/$i.tif"; done
    b3d-compress in -O plenty
    ulimit -n 72
    b3d-compress in -O few --stats 2>stats.json
    diff -r plenty few
    # Those that shared a job have equal times. Nine may be open, in three contexts or more.
    jq -se 'group_by([.seconds, .kernel_seconds]) | map(length) | max <= 3' stats.json
}
