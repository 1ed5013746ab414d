#!/usr/bin/env bats
# What bm3d-denoise says of its noise fit, and the models that it refuses.

load ../helpers

@test "a sound fit is silent, and an unsure or copied channel is named with a remedy" {
    make-sample camera 256 192 1 clean.tif noisy.tif
    run bm3d-denoise --preset fast noisy.tif -o a.tif
    [[ $status == 0 && -z $output ]]
    make-sample camera 48 40 1 clean.tif small.tif
    fails_with 0 "channel 0: it has too few usable pixels" bm3d-denoise --preset fast small.tif -o b.tif
    b3d-sample camera,labels,labels u16 200 150 3 1 labels.tif
    run bm3d-denoise --preset fast labels.tif -o c.tif
    [[ $status == 0 && $output == *"channels 1, 2: it shows no noise"*"copied unchanged"*--sigma* ]]
}

@test "both tools refuse a model with too much noise, and one with too little gets a warning" {
    make-sample camera 256 192 1 clean.tif in.tif
    for gain in 0.3 2 9; do
        echo "{\"channels\": [{\"gain\": $gain, \"offset\": 100, \"read_noise\": 1.5}]}" >$gain.json
    done
    fails_with 1 "times the noise in the file" bm3d-denoise --model 9.json in.tif -o out.tif
    fails_with 1 "times the noise in the file" b3d-compress --step 1 --model 9.json in.tif
    [[ ! -e out.tif && ! -e in.tif.b3d ]]
    fails_with 0 "much will remain" bm3d-denoise --preset fast --model 0.3.json in.tif -o less.tif
    run bm3d-denoise --preset fast --model 2.json in.tif -o out.tif
    [[ $status == 0 && -z $output ]]
}
