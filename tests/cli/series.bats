#!/usr/bin/env bats
# --series: many files as the pages of one stack.

load helpers

# The frames of stack.tif become in/t1.tif to in/t11.tif, whose plain order is not their own.
prepare() {
    need_program tiffcp
    make-sample camera 64 48 11 "$SCRATCH/clean.tif" stack.tif
    mkdir in
    for i in {1..11}; do tiffcp "stack.tif,$((i - 1))" "in/t$i.tif"; done
}

temporal() {
    bm3d-denoise --preset fast --temporal 2 -q "$@"
}

# pixels FILE...: their samples, end to end.
pixels() {
    local file
    for file; do recode "$file" || return; done
}

# named FOLDER NAME...: makes a folder of files with these names.
named() {
    mkdir "$1"
    local name
    for name in "${@:2}"; do cp in/t1.tif "$1/$name.tif"; done
}

# order_of ARGUMENT...: the names of the files, in the order of their series.
order_of() {
    denoise --series "$@" -O "$(mktemp -d)" --stats 2>&1 | jq -r '.input | sub(".*/"; "") | sub(".tif$"; "")' | xargs
}

@test "a folder, operands and a list give the pixels of the same pages in one stack" {
    temporal stack.tif -o whole.tif
    temporal --series in -O folder
    temporal --series in/t{1..11}.tif -O operands
    printf '%s\r\n' in/t{3..11}.tif | temporal --series in/t{1,2}.tif --files-from - -O list
    pixels whole.tif >whole.raw
    pixels folder/t{1..11}.tif | cmp - whole.raw
    diff -r folder operands
    diff -r folder list
    model() { bm3d-denoise -q --estimate --series "$1" | jq .channels; }
    same_by model stack.tif in
}

@test "named files keep the order given, and each folder is a series of its own" {
    [ "$(order_of in/t3.tif in/t10.tif in/t1.tif)" = "t3 t10 t1" ]
    named in/more a_10 a_09 a a_011
    [ "$(order_of in)" = "$(echo t{1..11} a a_09 a_10 a_011)" ]
    [ "$(bm3d-denoise -q --estimate --series in | wc -l)" = 2 ]
}

@test "files of several channels and frames continue each other, and channels stay apart" {
    mkdir parts
    tiffcp in/t{1..10}.tif ten.tif
    tiffcp in/t{1..6}.tif parts/1.tif
    tiffcp in/t{7..10}.tif parts/2.tif
    tiffset -s 270 $'ImageJ=1.53t\nimages=10\nchannels=2\nframes=5\n' ten.tif
    tiffset -s 270 $'ImageJ=1.53t\nimages=6\nchannels=2\nframes=3\n' parts/1.tif
    tiffset -s 270 $'ImageJ=1.53t\nimages=4\nchannels=2\nframes=2\n' parts/2.tif
    temporal ten.tif -o whole.tif
    temporal --series parts -O out
    pixels whole.tif >whole.raw
    pixels out/{1,2}.tif | cmp - whole.raw
    same_by recode -p {parts,out}/2.tif
}

@test "each file keeps its format, compression and metadata" {
    recode in/t2.tif in/t2.png
    rm in/t2.tif
    tiffcp -B -c lzw stack.tif,2 in/t3.tif
    tiffset -s 270 "the third" in/t3.tif
    temporal --series in -O out
    temporal stack.tif -o whole.tif
    pixels whole.tif >whole.raw
    pixels out/t1.tif out/t2.png out/t{3..11}.tif | cmp - whole.raw
    [ "$(head -c 4 out/t2.png | tail -c 3)" = PNG ]
    [ "$(grep -rl "the third" out)" = out/t3.tif ]
    [ "$(head -c 2 out/t3.tif)" = MM ]
    tiffinfo out/t3.tif | grep LZW
    tiffinfo out/t4.tif | grep "Compression Scheme: None"
}

@test "a file of another shape or type is named, and its series makes nothing" {
    make-sample camera 64 40 1 "$SCRATCH/clean.tif" in/t7.tif
    fails_with 1 "in/t7.tif: has pages of 64x40 u16, but its series starts with 64x48 u16 in in/t1.tif" \
        denoise --series in -O out
    make-sample grey 64 48 1 "$SCRATCH/clean.tif" in/t7.tif
    fails_with 1 "in/t7.tif: has pages of 64x48 u8" denoise --series in -O out
    tiffcp in/t{1,2}.tif in/t7.tif
    tiffset -s 270 $'ImageJ=1.53t\nimages=2\nchannels=2\n' in/t7.tif
    fails_with 1 "in/t7.tif: has pages of 64x48 u16, 2 channels" denoise --series in -O out
    holds_only out
}

@test "a missing file, a pipe or an existing output fails its series before any work" {
    run denoise --series in/t1.tif absent.tif in/t2.tif -O out
    [[ $status == 1 && $output == *"it lacks absent.tif"* ]]
    mkfifo pipe.tif
    fails_with 1 "only regular files" denoise --series in/t1.tif pipe.tif -O out
    touch out/t{5,6}.tif
    fails_with 1 "out/t5.tif: already exists" denoise --series in -O out
    holds_only out t5.tif t6.tif
    fails_with 1 "is also an input" denoise --series in -O in -f
    fails_with 2 "cannot share one output" denoise --series in/t{1,2}.tif -o one.tif
}

@test "names that vary in a second place are refused, and other folders are still done" {
    named in/plate A01_w1 A01_w2 A02_w1 A02_w2
    fails_with 1 "(A01_w1.tif, A01_w2.tif and A02_w1.tif); list the files of each series with --files-from" \
        denoise --series in -O out
    [[ -e out/t11.tif && ! -e out/plate ]]
    named wells A01 A02 B01
    named diagonal t1_DAPI t2_GFP
    named stamped A01_20240101T120000 A02_20240101T120005
    named fields 20240101_01_01 20240101_01_02 20240101_02_01
    named polarised S1A_20240101T053012_VH S1A_20240101T053012_VV S1A_20240113T053012_VH
    named twice 1 01
    cp in/t1.tif twice/1.png
    for folder in wells diagonal stamped fields polarised twice; do
        fails_with 1 "--files-from" denoise --series "$folder" -O out
    done
    denoise --series in/plate/*_w1.tif -O listed
}

@test "a product's time stamps are one place, and give the order whichever satellite took it" {
    is_series() { rm -rf dates && named dates "$@" && [ "$(order_of dates)" = "$*" ]; }
    is_series 2021-11-25 2021-12-01 2022-01-06
    is_series cam_2024-01-31_23-59-58.5 cam_2024-02-01_00-00-01.0
    is_series 20240101_20240113.int 20240113_20240125.int
    is_series OPERA_L2_RTC-S1_T009-019294-IW2_{20211119T141213Z_20250301T081011Z_S1B,20211125T141255Z_20241105T230102Z_S1A}_30_v1.0_VV
    is_series S1B_IW_GRDH_1SDV_20200101T053012_20200101T053037_019612_0251F5_9ABC \
        S1A_IW_GRDH_1SDV_20200107T053054_20200107T053119_030683_03846E_1D20
    is_series VV_{20Dec2019,13Jan2020,06Feb2020}
    is_series S1{B_IW_20200101T015045_DVP_RTC30_G_gpuned_A1B2,A_IW_20200107T015001_DVR_RTC30_G_gpuned_9F3C}_VV
    is_series s1{b-iw-grd-vv-20200101t053012-20200101t053037-019612-0251f5,a-iw-grd-vv-20200107t053054-20200107t053119-030683-03846e}-001
}

@test "shards take whole series" {
    for folder in a b c d; do named "in/$folder" 1 2 3; done
    denoise --series in -O all
    for shard in 0 1 2; do denoise --series in -O "shard$shard" --shard $shard/3; done
    find shard? -type f -printf '%h\n' | sort | uniq -c | awk '{ print $1 }' | sort -n | xargs >counts
    [ "$(cat counts)" = "3 3 3 3 11" ]
    [ "$(find shard? -maxdepth 0 ! -empty | wc -l)" -gt 1 ]
    mkdir joined && cp -r shard?/. joined
    diff -r all joined
}

@test "a resumed run makes only what is missing, with the same bytes" {
    temporal --series in -O out
    cp -r out first
    rm out/t{1,6,7}.tif
    temporal --series in -O out --skip-existing --stats 2>stats.json
    diff -r first out
    [ "$(jq -r 'select(.status == "done") | .output' stats.json | xargs)" = "out/t1.tif out/t6.tif out/t7.tif" ]
    jq -se 'length == 11 and all(.series == "in" and .pixels == 64 * 48) and
        all((.status == "done") == (.bytes_out > 0 and .seconds > 0 and has("model")))' stats.json
    temporal --series in -O out --skip-existing --stats 2>&1 | jq -se 'all(.status == "skipped" and .device == null)'
}

@test "a failure on the way leaves whole outputs only, from which the run resumes" {
    denoise --temporal 1 --series in -O first
    mkdir out
    ln -s /dev/full out/t9.tif
    fails_with 1 "out/t9.tif" denoise --temporal 1 --series in -O out
    rm out/t9.tif
    [ -e out/t8.tif ]
    [ "$(diff -r first out | grep -vc '^Only in first')" = 0 ]
    denoise --temporal 1 --series in -O out --skip-existing
    diff -r first out
}

@test "a series has more files than may be open at once, and memory does not show in it" {
    make-sample grey 24 16 300 "$SCRATCH/clean.tif" long.tif
    mkdir long
    tiffsplit long.tif long/
    denoise --temporal 3 long.tif -o whole.tif
    (ulimit -n 64 && denoise --temporal 3 --series long -O out --memory 16M)
    tiffcp out/*.tif joined.tif
    same_by recode whole.tif joined.tif
}

@test "--temporal on a single frame warns" {
    fails_with 0 "add --series" denoise --temporal 1 in/t1.tif -o one.tif
    fails_with 0 "its series has no other" denoise --temporal 1 --series in/t1.tif -O out
    is_silent denoise --temporal 1 stack.tif -o all.tif
    is_silent denoise --temporal 1 --series in -O series
}
