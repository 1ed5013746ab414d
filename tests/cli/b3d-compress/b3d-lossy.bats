#!/usr/bin/env bats
# b3d-compress --step: the bound, the refusals and the metadata. The proof for every value is in
# tests/unit/b3d-compress/b3d_quantiser_test.c.

load ../helpers
load b3d

# within_bound ORIGINAL RESTORED OD_TYPE OFFSET: for step 1, apart from --compare.
within_bound() {
    paste <(recode "$1" | od -An -v "-w${3#?}" "-t$3") <(recode "$2" | od -An -v "-w${3#?}" "-t$3") |
        awk -v o="$4" '{ error = $2 > $1 ? $2 - $1 : $1 - $2; changed += error > 0
                         if (error > sqrt(($1 > o ? $1 - o : 0) / 2 + 2.25) + 2 / 16 + 0.5) exit 1
                         if (($1 == 0 || $1 == 65535) && error) exit 1 }
                       END { if (!changed) exit 1 }'
}

@test "every pixel keeps the bound, in every layout, and both schedules agree" {
    for case in 'u16 u2 100 be' 'i16 d2 0 tiled' 'u8 u1 100 planar' 'i8 d1 0 lzw'; do
        read -r type od_type offset layout <<<"$case"
        b3d-sample extremes "$type" 131 40 3 1 "$type.tif" "$layout"
        options=(--step 1 --gain 2 --offset "$offset" --read-noise 1.5)
        b3d-compress "${options[@]}" "$type.tif"
        CLPIX_SCHEDULE=gpu b3d-compress "${options[@]}" -c "$type.tif" | cmp - "$type.tif.b3d"
        b3d-compress -d "$type.tif.b3d"
        within_bound "$type.tif" "$type.lossy.tif" "$od_type" "$offset"
        b3d-compress --compare "$type.tif" "$type.tif.b3d"
    done
}

@test "the coder does not change what is restored" {
    b3d-sample extremes u16 300 40 1 2 in.tif
    lossy in.tif
    b3d-compress -d in.tif.b3d
    for method in --preset=paper --coder=deflate --no-verify; do
        lossy -c "$method" in.tif | b3d-compress -d | cmp - in.lossy.tif
    done
}

@test "--compare measures the error, and notices another file" {
    b3d-sample camera u16 200 200 1 1 in.tif
    b3d-sample extremes u16 200 200 1 1 other.tif
    b3d-sample camera u16 200 201 1 1 larger.tif
    lossy in.tif
    at_least "$(stat_of rms_error_sd --compare in.tif in.tif.b3d)" 0.27
    at_least 0.31 "$(stat_of rms_error_sd --compare in.tif in.tif.b3d)"
    at_least 0.71 "$(stat_of max_error_sd --compare in.tif in.tif.b3d)"
    at_least 0.01 "$(stat_of 'mean_error_sd | fabs' --compare in.tif in.tif.b3d)"
    b3d-compress -d in.tif.b3d
    mean=$(paste <(recode in.tif | od -An -v -w2 -tu2) <(recode in.lossy.tif | od -An -v -w2 -tu2) |
        awk '{ sum += $2 - $1 } END { print sum }')
    [ "$(stat_of 'mean_error_dn * 40000 | round' --compare in.tif in.tif.b3d)" = "$mean" ]
    run b3d-compress --compare other.tif in.tif.b3d
    [[ $status == 1 && $output == *"by more than the bound"* ]]
    fails_with 1 "has other pages" b3d-compress --compare larger.tif in.tif.b3d
}

@test "the fitted camera is stored, and compressing again loses nothing more" {
    make-sample camera 256 192 4 clean.tif in.tif
    b3d-compress --step 1 in.tif
    b3d-compress -l in.tif.b3d | grep -E 'channel 0: gain 1\.[6-9]'
    b3d-compress -d in.tif.b3d
    read -ra options < <(b3d-compress -l in.tif.b3d | sed -n 's/^ *options *//p')
    b3d-compress "${options[@]}" in.lossy.tif -o given.b3d
    b3d-compress --step 1 in.lossy.tif -o recalled.b3d
    for archive in given.b3d recalled.b3d; do
        [ "$(stat_of max_error_dn --compare in.lossy.tif $archive)" = 0 ]
    done
}

@test "each channel has its own camera, and opacity none" {
    b3d-sample camera u16 90 60 4 1 in.tif
    b3d-compress --step 1 --gain 2,0.001,2 --offset 100 --read-noise 1.5 in.tif
    b3d-compress -d in.tif.b3d
    changed=$(cmp -l <(recode in.tif) <(recode in.lossy.tif) | awk '{ print int(($1 - 1) / 2) % 4 }' | sort -u | xargs)
    [ "$changed" = "0 2" ]
}

@test "mm_zyla reaches 6.5" {
    need_data
    original=$DATA/microscopy/mm_zyla.ome.tif
    at_least "$(stat_of ratio --step 1 --gain 2.4 --offset 100 --read-noise 1.7 "$original" -O .)" 6.5
    b3d-compress --compare "$original" mm_zyla.ome.tif.b3d
}

@test "what cannot safely be made lossy is an error alone, and is kept exactly in a mirror" {
    mkdir in
    cd in
    b3d-sample labels u16 200 200 1 1 labels.tif lzw
    b3d-sample camera f32 50 40 1 1 float.tif
    make-sample camera 256 192 4 "$SCRATCH/clean.tif" camera.tif
    b3d-sample camera u16 150 140 1 3 whole.tif
    head -c 100000 whole.tif >aborted.tif
    echo notes >notes.txt
    fails_with 1 "shows no noise" b3d-compress --step 1 labels.tif
    fails_with 1 "8- or 16-bit integer" lossy float.tif
    fails_with 1 "--step cannot apply, since the file is truncated" lossy aborted.tif
    fails_with 1 "--step cannot apply" lossy notes.txt
    fails_with 1 "times the noise" b3d-compress --step 1 --gain 8 --offset 100 --read-noise 1.5 camera.tif
    holds_only . aborted.tif camera.tif float.tif labels.tif notes.txt whole.tif
    cd "$SCRATCH/work"
    fails_with 0 "could not safely apply to 4 files" lossy in -O archives
    b3d-compress -d archives -O out
    [ "$(diff -rq in out | cut -d' ' -f2 | xargs)" = "in/camera.tif in/whole.tif" ]
    lossy -v in -O again 2>&1 | grep "float.tif: archived byte for byte: --step needs 8- or 16-bit"
}

@test "--estimate prints the bound that --step uses" {
    make-sample camera 256 192 1 clean.tif in.tif
    b3d-compress --estimate in.tif >camera.json
    b3d-compress --step 1 in.tif
    b3d-compress --step 1 --model camera.json -c in.tif | cmp - in.tif.b3d
}
