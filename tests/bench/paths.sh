#!/bin/bash
# Times every tool through every interface, on generated images that no tool was tuned on, and
# prints tables. It needs only the tools and tests/tools on PATH, so it runs on a bare GPU host.
#
# paths.sh [start|presets|formats|png|pipe|files|large|devices|sustained]...
#
# FRAMES sets the length of the 2048x2048 stacks, FILES the number of small files, TOOLS the tools.
# `presets`, `formats`, `png`, `pipe` and `devices` take the last of RUNS runs, since pocl ends its
# compiling in the first.
# `devices` compares ONE_DEVICE, on ONE_DEVICE_CORES, with MORE_DEVICES of the same kind;
# `sustained` needs nvidia-smi;
# `files` writes to the disk that holds DISK, by default /var/tmp; the rest work in memory.
# `large` needs GNU time, tiffcp and 10 GB in /dev/shm.
set -euo pipefail
export LC_ALL=C
: "${FRAMES:=2}" "${FILES:=1000}" "${RUNS:=2}" "${TOOLS:=bm3d-denoise b3d-compress nlsar-filter sr-upscale fractal-encode}"
work=$(mktemp -dp /dev/shm)
disk=$(mktemp -dp "${DISK:-/var/tmp}")
trap 'rm -r "$work" "$disk"' EXIT
cd "$work"

# formula EXPRESSION [FORMAT]: awk's arithmetic.
formula() {
    awk "BEGIN { printf \"${2:-%.3g}\", $1 }"
}

# The sum of a field of --stats.
total() {
    grep -o "\"$1\": [0-9.e+-]*" stats | awk '{ sum += $2 } END { printf "%.6f", sum }'
}

# timed COMMAND...: sets wall and leaves stats. Fails if the tool refuses the input.
timed() {
    timed_plainly "$@" --stats
}

# Without --stats, for which NVIDIA's driver takes longer over each launch.
timed_plainly() {
    local options=() start=$EPOCHREALTIME
    [ "$tool" != nlsar-filter ] || options=(--input amplitude --looks 4)
    [ "$tool" != b3d-compress ] || options=(--recode)
    "$@" "${options[@]}" -q 2>stats || return
    wall=$(formula "$EPOCHREALTIME - $start" %.6f)
}

# The same into an empty folder.
fresh() {
    rm -rf out
    timed "$@"
}

warm() {
    for _ in $(seq "$RUNS"); do fresh "$@" || return; done
}

rate() {
    formula "$(total pixels) / 1e6 / $(total seconds)" %.1f
}

heading() {
    printf '\n|'
    printf ' %s |' "$@"
    printf '\n|'
    printf ' --- |%.0s' "$@"
    echo
}

# table FUNCTION HEADING...: the function prints one tool's cells.
table() {
    heading "${@:2}"
    for tool in $TOOLS; do
        printf '| %s |' "$tool"
        $1 | while read -r cell; do printf ' %s |' "$cell"; done
        echo
    done
}

# The tool's usual kind of sample: fractal-encode is mostly given 8 bits.
usual() {
    [ "$tool" = fractal-encode ] && echo u8 || echo u16
}

start_cells() {
    mosaic "$(usual).seed" 256 256 1 small.tif
    export XDG_CACHE_HOME=$work/cache-$tool
    timed "$tool" small.tif -O out -f
    formula "$wall" '%.1f\n'
    for _ in 1 2 3 4 5; do
        timed "$tool" small.tif -O out -f
        formula "$wall - $(total kernel_seconds)" '%.3f\n'
    done | sort -n | sed -n 1p
}

start() {
    table start_cells "256x256, seconds" "first run ever" "warm, beyond the kernels"
}

preset_cells() {
    for preset in fast default best paper; do
        warm "$tool" --preset $preset "$(usual).tif" -O out
        echo "$(rate) ($(formula "$(total pixels) / 1e6 / $(total kernel_seconds)" %.1f))"
    done
}

presets() {
    table preset_cells "Mpx/s, file to file (kernels alone)" fast default best paper
}

format_cells() {
    for input in u8.tif u16.tif f32.tif rgb.tif "$(usual)"{-deflate.tif,-zstd.tif,-lzw.tif,.png}; do
        if warm "$tool" --preset fast "$input" -O out; then rate; else printf refused; fi
        echo
    done
}

formats() {
    recode -f u16.tif f32.tif
    make-sample colour 1024 1024 1 clean.tif rgb.seed
    mosaic rgb.seed 2048 2048 "$FRAMES" rgb.tif
    for type in u8 u16; do
        mosaic $type.seed 2048 $((2048 * FRAMES)) 1 $type.png
        for codec in deflate zstd lzw; do recode -c $codec $type.tif $type-$codec.tif; done
    done
    table format_cells "Mpx/s, \`fast\`" 8-bit 16-bit float "8-bit RGB" deflate zstd LZW PNG
}

png_cells() {
    local rates=()
    for kind in tif png; do
        for _ in $(seq "$RUNS"); do
            rm -rf out
            timed "$tool" --preset fast "batch-$kind" -O out
            rates+=("$(formula "$FRAMES * 16.777 / $wall" %.0f)")
        done
        echo "${rates[-1]}"
    done
    formula "${rates[-1]} / ${rates[RUNS - 1]}" '%.2f\n'
}

png() {
    make-sample camera 4096 256 1 clean.tif wide.seed # so that no noise repeats within a row
    mosaic wide.seed 4096 4096 1 one.tif
    recode one.tif one.png
    for kind in tif png; do
        mkdir batch-$kind
        for i in $(seq "$FRAMES"); do cp one.$kind "batch-$kind/$i.$kind"; done
    done
    table png_cells "$FRAMES files of 4096x4096, Mpx/s, \`fast\`" TIFF PNG ratio
}

pipe_cells() {
    local seconds process
    warm "$tool" --preset fast u16.tif -O out
    seconds=$(total seconds) process=$wall
    printf '%s\n' "$(rate)"
    timed "$tool" --preset fast -o - < <(cat u16.tif) > >(cat >/dev/null)
    printf '%s\n' "$(rate)" "$(formula "$seconds / $(total seconds)" %.2f)" "$(formula "$process / $wall" %.2f)"
}

pipe() {
    table pipe_cells "$FRAMES frames, Mpx/s, \`fast\`" files pipes ratio "ratio of the processes"
}

# Nothing is deleted between runs, since ext4 without a journal is then slow to find free inodes.
file_cells() {
    local stack
    timed "$tool" "files-$(usual)/1.tif" -O out -f
    for input in "stack-$(usual).tif" "files-$(usual)"; do
        timed_plainly "$tool" "$input" -O "$disk/$tool/$input"
        formula "$wall" '%.2f\n'
        : "${stack:=$wall}"
    done
    formula "$wall / $stack" '%.2f\n'
}

files() {
    for type in u8 u16; do
        mosaic $type.seed 256 256 "$FILES" stack-$type.tif
        mosaic $type.seed 256 256 1 one.tif
        mkdir files-$type
        seq -f files-$type/%.0f.tif "$FILES" | xargs -n 500 sh -c 'tee "$@" <one.tif >/dev/null' tee
    done
    table file_cells "$FILES images of 256x256 to disk, seconds" "one stack" "a file each" ratio
}

# scaled WIDTH HEIGHT PAGES [COMMAND...]: the command may recode large.tif as recoded.tif.
scaled() {
    mosaic "$(usual).seed" "$1" "$2" "$3" large.tif
    [ $# = 3 ] || { "${@:4}" && mv recoded.tif large.tif; }
    rm -rf out
    timed /usr/bin/time -f %M -o peak "$tool" --preset fast large.tif -O out
    echo "$(rate) ($(($(cat peak) / 1024)))"
    rm -r out large.tif
}

large_cells() {
    scaled 3162 3162 1
    scaled 10000 10000 1
    scaled 10000 10000 1 tiffcp -m 0 -c lzw -r 10000 large.tif recoded.tif
    scaled 32 32 7000
    scaled 32 32 70000
    case $tool in
    sr-upscale) scaled 2048 2048 130 ;; # its output is the one past 4 GiB
    fractal-encode) scaled 2048 2048 1030 ;;
    *) scaled 2048 2048 515 ;;
    esac
}

large() {
    table large_cells "Mpx/s (peak MB), \`fast\`" "10 Mpx" "100 Mpx" "100 Mpx in one LZW strip" \
        "7,000 pages of 32x32" "70,000" "a stack past 4 GiB"
}

device_cells() {
    local one
    warm taskset -c "${ONE_DEVICE_CORES:-0-1023}" "$tool" --device "$ONE_DEVICE" "$(usual).tif" -O out
    one=$(total seconds)
    printf '%s\n' "$(rate)"
    warm "$tool" --device "$MORE_DEVICES" "$(usual).tif" -O out
    printf '%s\n' "$(rate)" "$(formula "$one / $(total seconds)" %.2f)"
}

devices() {
    table device_cells "Mpx/s" "\`--device $ONE_DEVICE\`" "\`--device $MORE_DEVICES\`" gain
}

# A batch of copies of one stack, made longer until it takes four seconds. Power is the mean of the
# readings in all but its first and last second.
sustained_cells() {
    rm -rf batch
    mkdir batch
    local copies=1
    while [ "$copies" -gt 0 ]; do
        for i in $(seq "$copies"); do ln -f "$(usual).tif" "batch/$i.tif"; done
        nvidia-smi --query-gpu=power.draw --format=csv,noheader,nounits -lms 100 >power &
        fresh "$tool" batch -O out
        kill $!
        copies=$(formula "($(total seconds) < 4) * (5 * $copies / $(total seconds) + 1)" %d)
    done
    local seconds watts
    seconds=$(total seconds)
    watts=$(tail -n "$(formula "10 * $seconds - 10" %d)" power | head -n -10 | awk '{ sum += $1 } END { print sum / NR }')
    printf '%s\n' "$(rate)" "$(formula "100 * $(total kernel_seconds) / $seconds" %.0f)%" \
        "$(formula "($(total bytes_in) + $(total bytes_out)) / $seconds / 1e9")" \
        "$(formula "$watts" %.0f)" "$(formula "$watts / $(rate)")"
}

sustained() {
    table sustained_cells "a long batch" Mpx/s "kernels' share" "GB/s in and out" W J/Mpx
}

make-sample grey 1024 1024 1 clean.tif u8.seed
make-sample camera 1024 1024 1 clean.tif u16.seed
for type in u8 u16; do mosaic $type.seed 2048 2048 "$FRAMES" $type.tif; done
[ $# -gt 0 ] || set -- start presets formats files large
for part in "$@"; do "$part"; done
