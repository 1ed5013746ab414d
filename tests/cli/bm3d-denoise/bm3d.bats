#!/usr/bin/env bats
# bm3d-denoise as users run it: its options, its quality on real images, and its kernels under
# oclgrind.

load ../helpers

mean_of() {
    awk '{ sum += $1 } END { print sum / NR }'
}

# fluorescence NAME [OPTION...]: prints the PSNR of the result against the truth.
fluorescence() {
    bm3d-denoise "${@:2}" "$DATA/fluorescence/$1"_noisy.* -f -o result.tif
    psnr "$DATA/fluorescence/$1"_truth.* result.tif
}

@test "with no option, noise is found and removed as well as with --sigma" {
    make-sample grey 256 256 1 clean.tif noisy.tif
    bm3d-denoise --sigma 25 noisy.tif -o given.tif
    bm3d-denoise noisy.tif -o blind.tif
    at_least "$(psnr clean.tif given.tif)" 33
    at_least "$(psnr clean.tif blind.tif)" "$(psnr clean.tif given.tif | jq '. - 0.15')"
}

@test "a photograph is filtered jointly, and gains by it" {
    make-sample colour 192 128 1 clean.png noisy.png
    denoise --sigma 25 noisy.png -o joint.png --stats 2>joint.json
    denoise --sigma 25 --channels separate noisy.png -o separate.png --stats 2>separate.json
    [ "$(jq -r .channels joint.json separate.json)" = $'joint\nseparate' ]
    at_least "$(psnr clean.png joint.png)" "$(psnr clean.png separate.png | jq '. + 0.3')"
}

@test "a saved model gives the same samples as the fit, and --stats shows it" {
    make-sample camera 256 192 3 clean.tif noisy.tif
    bm3d-denoise --estimate noisy.tif >model.json
    bm3d-denoise noisy.tif -o fitted.tif --stats 2>stats.json
    bm3d-denoise --model model.json noisy.tif -o reused.tif
    [ "$(psnr fitted.tif reused.tif)" = inf ]
    jq -e '.model.channels[0].gain | . > 1.8 and . < 2.2' stats.json
    at_least "$(psnr clean.tif fitted.tif)" "$(psnr clean.tif noisy.tif | jq '. + 8')"
}

@test "options that contradict each other or the file are refused" {
    make-sample grey 32 32 1 clean.tif noisy.tif
    fails_with 2 "--sigma excludes" bm3d-denoise --sigma 3 --gain 2 noisy.tif -o out.tif
    fails_with 2 "add --temporal" bm3d-denoise --axis z noisy.tif -o out.tif
    fails_with 1 "three samples" denoise --channels joint noisy.tif -o out.tif
    holds_only . clean.tif noisy.tif
}

@test "a budget too small for the rows names one that works" {
    make-sample grey 3000 200 1 clean.tif noisy.tif
    run denoise --memory 1M noisy.tif -o out.tif
    [[ $status == 1 && $output == *"give --memory "* ]]
    denoise --memory "${output##* }" noisy.tif -o out.tif
}

@test "--sigma 0 returns the samples of every real file, and complex ones are refused" {
    need_data
    for name in imagej_hyperstack_be.tif geo_f32_nan.tif int16_negative.tif rgba16_hidden_colour.png; do
        bm3d-denoise --sigma 0 "$DATA/formats/users/$name" -o "$name"
        same_by recode "$DATA/formats/users/$name" "$name"
    done
    for name in sar_cint16.tif sar_iq_two_band.tif; do
        fails_with 1 complex denoise "$DATA/formats/users/$name" -o out.tif
    done
}

@test "real fluorescence reaches its floors with no option" {
    need_data
    at_least "$(for name in bpae_b bpae_g bpae_r fish mice; do fluorescence $name; done | mean_of)" 36.8
    # The best Gaussian blurs give 32.67 and 31.36 dB.
    at_least "$(fluorescence widefield)" 32.68
    at_least "$(fluorescence widefield)" "$(fluorescence widefield --sigma 70)"
    at_least "$(fluorescence twophoton)" "$(fluorescence twophoton --sigma 32)"
}

@test "rounding that would undo the filter is warned of" {
    make-sample camera 64 64 1 clean.tif noisy.tif
    fails_with 0 "use --type f32" denoise --sigma 0.3 noisy.tif -o rounded.tif
    is_silent denoise --sigma 0.3 --type f32 noisy.tif -o exact.tif
    is_silent denoise --sigma 5 noisy.tif -o plain.tif
}

@test "clean images come back essentially unchanged" {
    need_data
    bm3d-denoise "$DATA/denoise/set12" -O out
    at_least "$(for file in out/*; do psnr "$DATA/denoise/set12/${file#out/}" "$file"; done |
        sed 's/inf/60/' | mean_of)" 40
}

# bats test_tags=oclgrind
@test "the kernels are clean under oclgrind, in both schedules" {
    need_oclgrind
    make-sample colour 13 10 2 clean.tif colour.tif
    make-sample grey 9 8 1 clean.tif grey.tif
    export OCLGRIND_LOCAL_MEM_SIZE=49152 OCLGRIND_UNIFORM_WRITES=1
    local check=(grind bm3d-denoise --window 8 -f -o out.tif)
    for schedule in cpu gpu; do
        export CLPIX_SCHEDULE=$schedule
        "${check[@]}" --preset fast --gain 2 --offset 10 --read-noise 3 --channels joint --temporal 1 colour.tif
        "${check[@]}" --preset best --sigma 25 --step 8 grey.tif
    done
}
