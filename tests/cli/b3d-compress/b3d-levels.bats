#!/usr/bin/env bats
# b3d-compress --step: what is quantised, and what stays exact.

load ../helpers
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

@test "a speckled class map, and labels within an image, are refused even by a camera that suits them" {
    for type in u8 i16; do
        b3d-sample classes $type 200 150 1 1 classes.tif
        fails_with 1 "too few values" b3d-compress --step 2 --gain 0.01 --offset 0 --read-noise 400 classes.tif
    done
    b3d-sample inset u16 200 600 1 1 inset.tif
    fails_with 1 "has areas with no noise" lossy inset.tif
}

@test "a plane that proves to hold labels has no say in the others' levels" {
    b3d-sample quiet,inset u16 200 150 1 2 both.tif
    b3d-sample quiet u16 200 150 1 1 alone.tif
    round_trip alone.tif --step 4 --gain 0.3 --offset 100 --read-noise 1.5
    recode back.tif >expected
    round_trip both.tif --step 4 --gain 0.3 --offset 100 --read-noise 1.5
    [ "$(changed both.tif $((200 * 150)) 2)" = 0 ]
    recode back.tif | head -c $((200 * 150 * 2)) | cmp - expected
}

@test "a camera with too much noise is refused, though the file is too flat for a fit" {
    mkdir in
    b3d-sample dark u16 200 150 1 2 in/dark.tif
    fails_with 1 "cannot be trusted" b3d-compress --step 1 in/dark.tif
    fails_with 1 "times the noise in page 0" b3d-compress --step 1 --gain 2 --offset 100 --read-noise 2.7 in/dark.tif
    fails_with 0 "could not safely apply to 1 file" b3d-compress --step 1 --gain 2 --offset 0 --read-noise 1.5 in -O archives
    b3d-compress -dc archives/dark.tif.b3d | cmp - in/dark.tif
    [ -z "$(lossy in/dark.tif 2>&1)" ]
}

@test "noise of 1 DN, and noise that is clipped and correlated, suit their own camera and no louder one" {
    b3d-sample quiet u16 200 150 1 1 quiet.tif
    round_trip quiet.tif --step 1 --gain 0.3 --offset 100 --read-noise 1.5
    [ "$(changed quiet.tif 1 1)" = 0 ]
    b3d-sample clipped u16 200 150 1 1 clipped.tif
    round_trip clipped.tif --step 1 --gain 1 --offset 0 --read-noise 20
    [ "$(changed clipped.tif 1 1)" = 0 ]
    fails_with 1 "times the noise" b3d-compress --step 1 --gain 1 --offset 0 --read-noise 40 clipped.tif
}

@test "pages and channels with no noise stay exact beside those that have it" {
    for content in "${DRAWINGS[@]}" classes inset; do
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
    b3d-sample baseline u16 200 150 1 1 baseline.tif
    round_trip baseline.tif --step 4 --gain 8 --offset 3 --read-noise 0
    [ "$(changed baseline.tif 1 1)" = 0 ]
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
    fails_with 1 "times the noise in page 0" b3d-compress --step 1 --gain 16 --offset 100 --read-noise 1.5 plain.tif
    lossy plain.tif
}

@test "real frames are quantised on every page, and real labels are not" {
    need_data
    for file in "$DATA"/microscopy/* "$DATA"/fluorescence/*_noisy.tif; do
        b3d-compress -v --step 1 "$file" -fo out.b3d 2>said
        [[ $(<said) != *"kept exactly"* ]]
    done
    b3d-compress --step 1 --gain 30 --offset 80 --read-noise 1 "$DATA/cases/denoise/saturated_12bit.tif" -fo out.b3d
    [ -z "$(b3d-compress --step 1 --gain 2.7 --offset 100 --read-noise 1.5 "$DATA/cases/archive/plate_well.tif" -fo out.b3d 2>&1)" ]
    fails_with 1 "shows no noise" lossy "$DATA/cases/archive/labels.tif" -fo out.b3d
}
