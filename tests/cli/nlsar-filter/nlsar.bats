#!/usr/bin/env bats
# nlsar-filter's results: its floors of quality, its model of the speckle, gaps, scale and tiles.

load ../helpers
load nlsar

@test "the test scene's phase and coherence meet their floors, and best beats them" {
    need_data
    nlsar-filter --looks 1 "$SAR/scene_a.tif" --pair "$SAR/scene_b.tif" -o default.tif
    at_most "$(radar-measure phase-error "$SAR/scene_truth.tif" 1 default.tif 1)" 0.19
    at_most "$(radar-measure error "$SAR/scene_truth.tif" 2 default.tif 2)" 0.06
    nlsar-filter --preset best "$SAR/scene_a.tif" --pair "$SAR/scene_b.tif" -o best.tif
    at_most "$(radar-measure phase-error "$SAR/scene_truth.tif" 1 best.tif 1)" 0.15
}

@test "the cameraman meets its floors, with and without --looks" {
    need_data
    for setting in "25 --looks=1" "25 --preset=default" "25.3 --preset=best" "24.3 --preset=paper" "24.3 --preset=fast"; do
        nlsar-filter --input amplitude "${setting#* }" "$SAR/cameraman_1look.tif" -f -o out.tif
        at_least "$(psnr "$DATA/denoise/set12/01.png" out.tif)" "${setting% *}"
    done
}

@test "homogeneous parts of real scenes keep their mean and gain looks" {
    need_data
    nlsar-filter "$SAR/s1_slc_cint16.tif" -o slc.tif
    smooths intensity "$SAR/s1_slc_cint16.tif" slc.tif 0 15 544 156 96 96
    for image in a b; do
        nlsar-filter "$SAR/insar_$image.tif" -o $image.tif
        smooths intensity "$SAR/insar_$image.tif" $image.tif 0 15 64 64 32 32
    done
    nlsar-filter "$SAR/insar_a.tif" --pair "$SAR/insar_b.tif" -o pair.tif
    at_least "$(radar-measure looks intensity pair.tif 0 64 64 32 32)" 30
    nlsar-filter --input db "$SAR/s1_grd_db.tif" -o grd.tif
    for band in 0 1; do smooths db "$SAR/s1_grd_db.tif" grd.tif $band 3 84 72 32 32; done
}

@test "real polarimetric files need no option, and a corner reflector keeps its intensity" {
    need_data
    nlsar-filter "$SAR/quadpol.tif" -o quad.tif
    within_db "$(sample quad.tif 0 25 50)" "$(sample "$SAR/quadpol.tif" 0 25 50)" 0.1
    [ "$(radar-measure indefinite quad.tif)" = 0 ]
    nlsar-filter "$SAR/T3" -o T3
    diff <(cd "$SAR/T3" && wc -c ./*) <(cd T3 && wc -c ./*)
    cmp "$SAR/T3/T12_imag.bin.hdr" T3/T12_imag.bin.hdr
}

@test "fringes are filtered on any draw of the speckle" {
    make-radar 256 256 truth.tif reflectivity,phase,coherence looks=0
    for seed in 1 2; do
        make-radar 256 256 a.tif HH seed=$seed
        make-radar 256 256 b.tif VV seed=$seed
        nlsar-filter a.tif --pair b.tif -f -o out.tif
        at_most "$(radar-measure phase-error truth.tif 1 out.tif 1)" 0.2
        at_most "$(radar-measure error truth.tif 2 out.tif 2)" 0.06
    done
    [ "$(band_names out.tif)" = reflectivity,phase,coherence ]
}

@test "polarimetric matrices come close to the truth, and are definite even if the input's are not" {
    make-radar 128 128 truth.tif "$C3" looks=0 top=96
    make-radar 128 128 quad.tif HH,HV,VH,VV top=96
    nlsar-filter quad.tif -o out.tif
    at_most "$(radar-measure difference truth.tif out.tif)" 0.17
    [ "$(band_names out.tif)" = "$C3" ]
    [ "$(radar-measure indefinite out.tif)" = 0 ]
    make-radar 64 64 wrong.tif C11,C33,C12_imag,C13_real,C11,C22,C23_real,C23_imag,C33
    at_least "$(radar-measure indefinite wrong.tif)" 1000
    nlsar-filter --bands "$C3" --looks 1 wrong.tif -o mended.tif
    [ "$(radar-measure indefinite mended.tif)" = 0 ]
}

@test "a point 20 dB above its surroundings keeps its intensity" {
    for setting in seed=1 seed=2 blur=1; do
        make-radar 96 96 a.tif HH target=1 $setting
        make-radar 96 96 b.tif VV target=1 $setting
        make-radar 96 96 quad.tif HH,HV,VV target=1 $setting
        make-radar 96 96 grd.tif Intensity_HH target=1 looks=4 $setting
        for input in a.tif "a.tif --pair b.tif" quad.tif grd.tif "a.tif --preset best"; do
            # shellcheck disable=SC2086
            nlsar-filter $input -f -o out.tif
            within_db "$(sample out.tif 0 40 40)" 100 1
        done
    done
}

@test "looks and correlation are measured, and --looks overrides only the looks" {
    make-radar 256 192 grd.tif Amplitude_VV looks=4 blur=3
    nlsar-filter --estimate grd.tif | tee found.json |
        jq -e '.speckle[0] | .looks > 3.7 and .looks < 4.4 and all(.correlation[]; . > 0.5 and . < 0.62)'
    nlsar-filter --estimate --looks 7 grd.tif | diff <(jq -c '.speckle[0].looks = 7' found.json) <(jq -c . -)
    nlsar-filter --estimate --train 0,0,96,64 grd.tif | jq -e '.speckle[0] | .pixels == 6144 and .looks > 3.5'
    nlsar-filter grd.tif -o out.tif --enl enl.tif
    smooths amplitude grd.tif out.tif 0 8 16 16 96 96
    within_db "$(radar-measure mean intensity enl.tif 0 16 16 96 96)" "$(radar-measure looks amplitude out.tif 0 16 16 96 96)" 3
}

@test "a saved model gives the same samples, and --stats shows it" {
    make-radar 96 96 in.tif Intensity_HH,Intensity_HV looks=3 blur=1
    nlsar-filter --estimate in.tif >model.json
    nlsar-filter in.tif -o fitted.tif --stats 2>stats.json
    { printf '\xef\xbb\xbf' && jq . model.json | sed 's/$/\r/'; } >edited.json
    nlsar-filter --model edited.json in.tif -o reused.tif
    [ "$(psnr fitted.tif reused.tif)" = inf ]
    jq -e '.kind == "intensity" and (.model.speckle | length) == 2' stats.json
    make-radar 96 96 one.tif Intensity_HH
    fails_with 1 "--model has 2" nlsar-filter --model model.json one.tif -o out.tif
    jq '.speckle[0].looks = 0' model.json >bad.json
    fails_with 2 "looks from 1" nlsar-filter --model bad.json in.tif -o out.tif
    fails_with 2 "keep one line" nlsar-filter --model <(cat model.json model.json) in.tif -o out.tif
    nlsar-filter --model <(cat model.json) in.tif -o piped.tif
    cmp reused.tif piped.tif
}

@test "with no homogeneous area it asks for the looks, or says that it simulates" {
    make-radar 12 40 small.tif Amplitude_HH
    fails_with 1 "give --looks" nlsar-filter small.tif -o out.tif
    fails_with 0 "simulated" nlsar-filter --looks 1 small.tif -o out.tif
    make-radar 64 64 flat.tif Amplitude_HH looks=0
    fails_with 1 "give --looks" nlsar-filter flat.tif -o flat-out.tif
    fails_with 1 "is constant" nlsar-filter --train 0,0,32,32 flat.tif -o flat-out.tif
    fails_with 1 "reaches past" nlsar-filter --train 40,0,32,32 flat.tif -o flat-out.tif
}

@test "gaps of every kind stay as they are, and darken no neighbour" {
    make-radar 128 96 nan.tif Amplitude_HH border=20 fill=nan gain=100
    make-radar 128 96 declared.tif Amplitude_HH border=20 fill=-9999 nodata=1 gain=100
    make-radar 128 96 zero.tif Amplitude_HH border=20 gain=100
    make-radar 128 96 slc.tif HH border=20 gain=100
    make-radar 128 96 given.tif Amplitude_HH border=20 fill=7 gain=100
    make-radar 128 96 db.tif HH_db border=20 fill=-9999 gain=100
    for name in nan declared zero slc db; do nlsar-filter $name.tif -o $name-out.tif; done
    nlsar-filter --nodata 7 given.tif -o given-out.tif
    [[ $(sample nan-out.tif 0 19 5) == *nan && $(sample declared-out.tif 0 19 5) == -9999 ]]
    [[ $(sample zero-out.tif 0 19 5) == 0 && $(sample slc-out.tif 0 19 5) == 0 && $(sample given-out.tif 0 0 0) == 7 ]]
    edge=$(radar-measure mean intensity slc-out.tif 0 20 0 2 96)
    within_db "$edge" 10000 0.4
    within_db "$(radar-measure mean db db-out.tif 0 20 0 2 96)" "$edge" 0.001
    for name in nan declared zero given; do
        within_db "$(radar-measure mean amplitude $name-out.tif 0 20 0 2 96)" "$edge" 0.001
    done
}

@test "lone zeros are dark samples, zero fill in dB is a gap, and an empty tile passes" {
    make-radar 96 96 dark.tif HH integer=1 gain=5
    at_least "$(radar-measure zeros dark.tif)" 50
    nlsar-filter --type f32 dark.tif -o out.tif
    [ "$(radar-measure zeros out.tif)" = 0 ]
    nlsar-filter --nodata 0 dark.tif -o declared.tif
    same_by radar-measure zeros declared.tif dark.tif
    make-radar 96 96 db.tif HH_db border=20
    nlsar-filter db.tif -o db-out.tif
    [ "$(sample db-out.tif 0 19 50)" = 0 ]
    make-radar 40 40 empty.tif Amplitude_HH border=40 fill=nan
    nlsar-filter empty.tif -o empty-out.tif
    [ "$(psnr empty.tif empty-out.tif)" = inf ]
}

@test "the data's scale does not matter" {
    for bands in Amplitude_HH HH,HV,VV; do
        make-radar 64 64 in.tif $bands top=100
        nlsar-filter in.tif -f -o unit.tif
        for gain in 1e-10 1e10; do
            make-radar 64 64 in.tif $bands top=100 gain=$gain
            nlsar-filter in.tif -f -o out.tif
            alike unit.tif out.tif "$([ $bands = Amplitude_HH ] && echo $gain || jq -n "$gain * $gain")"
        done
    done
}

@test "the budget does not show in any output, and one that is too small names one that works" {
    make-radar 700 330 a.tif HH border=3
    make-radar 700 330 b.tif VV
    for preset in default best; do
        run nlsar-filter --preset $preset --memory 1M a.tif --pair b.tif -o out.tif
        [[ $status == 1 && $output == *"give --memory "* ]]
        for memory in "${output##* }" 1G; do
            mkdir -p "$preset-$memory"
            nlsar-filter --preset $preset --memory "$memory" a.tif --pair b.tif -o "$preset-$memory/out.tif" \
                --enl "$preset-$memory/enl.tif" --quicklook "$preset-$memory/look.png"
        done
        diff -r "$preset-${output##* }" $preset-1G
    done
}

# bats test_tags=oclgrind
@test "the kernels are clean under oclgrind, in both schedules" {
    need_oclgrind
    make-radar 9 7 a.tif HH border=2 integer=1 gain=99
    make-radar 9 7 b.tif VV
    for schedule in cpu gpu; do
        CLPIX_SCHEDULE=$schedule OCLGRIND_UNIFORM_WRITES=1 grind \
            nlsar-filter --preset fast --search 3 --scales 1 a.tif --pair b.tif -f -o out.tif --quicklook look.png
    done
    make-radar 9 7 ifg.tif ifg border=2
    CLPIX_SCHEDULE=gpu OCLGRIND_UNIFORM_WRITES=1 grind \
        nlsar-filter --preset fast --search 3 --scales 1 --looks 1 ifg.tif -f -o out.tif --coherence-out coherence.tif
}
