#!/usr/bin/env bats
# b3d-compress --step: what is quantised, and what stays exact.

load helpers
load b3d

DRAWINGS=(constant labels dense-labels rare-labels points mask ramp distances lines)

# round_trip INPUT OPTION...: writes back.tif.
round_trip() {
    b3d-compress -q "${@:2}" -c "$1" >back.b3d
    b3d-compress -df back.b3d -o back.tif
}

# changed INPUT SAMPLES COUNT: which of COUNT parts of back.tif differ, if they take turns with that
# many 16-bit samples each.
changed() {
    { recode "$1" >before && recode back.tif >after; } || echo unreadable
    cmp -l before after |
        awk -v samples="$2" -v count="$3" '{ print int(($1 - 1) / 2 / samples) % count }' | sort -nu | xargs
}

@test "an image with no noise is refused, whatever the camera" {
    make-sample camera 256 192 4 clean.tif camera.tif
    b3d-compress --estimate camera.tif >camera.json
    for content in "${DRAWINGS[@]}"; do
        b3d-sample "$content" u16 200 150 1 1 in.tif
        fails_with 1 "shows no noise" lossy in.tif
        fails_with 1 "shows no noise" b3d-compress --step 1 --model camera.json in.tif
    done
    b3d-sample random u16 9 9 1 1 tiny.tif
    fails_with 1 "too small to tell" lossy tiny.tif
}

@test "pages and channels with no noise stay exact beside those that have it" {
    for content in "${DRAWINGS[@]}"; do
        b3d-sample "camera,$content,camera" u16 100 80 3 1 in.tif
        round_trip in.tif --step 1 "${CAMERA[@]}"
        [ "$(changed in.tif 1 3)" = "0 2" ]
    done
    b3d-sample "$(printf 'camera,%.0s' {1..37})dense-labels" u16 256 128 1 70 in.tif
    round_trip in.tif --step 1
    [ "$(changed in.tif $((256 * 128)) 70)" = "$(seq 0 69 | grep -vx 37 | xargs)" ]
}

@test "rare photons and frames that are mostly padding are quantised" {
    b3d-sample padded u16 200 150 1 1 padded.tif
    round_trip padded.tif --step 1 "${CAMERA[@]}"
    [ "$(changed padded.tif 1 1)" = 0 ]
    b3d-sample photons u16 200 150 1 1 photons.tif
    round_trip photons.tif --step 4 --gain 2 --offset 0 --read-noise 0
    [ "$(changed photons.tif 1 1)" = 0 ]
}

@test "one saturated pixel in a stack is exact, and stays the only one" {
    b3d-sample "$(printf 'camera,%.0s' {1..37})hot" u16 256 128 1 70 in.tif
    round_trip in.tif --step 2 "${CAMERA[@]}"
    [ "$(recode back.tif | od -An -v -w2 -tu2 | awk '$1 >= 4095 { print NR, $1 }')" = "$((37 * 256 * 128 + 258)) 4095" ]
    b3d-compress --step 2 "${CAMERA[@]}" --memory 1M -c in.tif | cmp - back.b3d
    taskset -c 0 b3d-compress --step 2 "${CAMERA[@]}" -c in.tif | cmp - back.b3d
}

@test "a restored file is accepted and loses nothing more, though little of its noise is left" {
    b3d-sample camera,labels,hot u16 200 150 1 3 in.tif
    for step in 1 4 16; do
        round_trip in.tif --step $step "${CAMERA[@]}"
        mv back.tif once.tif
        round_trip once.tif --step $step "${CAMERA[@]}"
        same_pixels once.tif back.tif
    done
}

@test "ImageJ's order places the channels, and two cameras in a plain stack are refused" {
    b3d-sample camera,camera,loud,loud u16 200 150 1 8 zct.tif zct
    b3d-compress --estimate zct.tif | jq -e '[.channels[].gain / 2 | round] == [1, 8]'
    b3d-sample camera,loud u16 200 150 1 8 plain.tif
    fails_with 1 "one camera cannot serve both" b3d-compress --step 1 --gain 16 --offset 100 --read-noise 1.5 plain.tif
    lossy plain.tif
}

@test "real frames are quantised on every page, and real labels are not" {
    need_data
    for file in "$DATA"/microscopy/* "$DATA"/fluorescence/*_noisy.tif; do
        b3d-compress -v --step 1 "$file" -fo out.b3d 2>said
        [[ $(<said) != *"no noise"* ]]
    done
    b3d-compress --step 1 --gain 30 --offset 80 --read-noise 1 "$DATA/cases/denoise/saturated_12bit.tif" -fo out.b3d
    fails_with 1 "shows no noise" lossy "$DATA/cases/archive/labels.tif" -fo out.b3d
}
