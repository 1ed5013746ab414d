#!/usr/bin/env bats
# nlsar-filter on formed interferograms and phases, and the coherence of what is not a complex pair.

load ../helpers
load nlsar

# coherence_is FILE BAND TRUTH: on average, over 96x64 pixels.
coherence_is() {
    at_most "$(radar-measure mean intensity "$1" "$2" 0 0 96 64 | jq ". - $3 | fabs")" 0.05
}

@test "an interferogram or its phase is filtered as well as a pair, and keeps its magnitudes" {
    make-radar 256 256 truth.tif phase,coherence looks=0
    make-radar 256 256 ifg.tif ifg seed=3 named=0
    make-radar 256 256 phase.tif phase seed=3 named=0
    is_silent nlsar-filter --input interferogram ifg.tif -o out.tif --coherence-out coherence.tif
    at_most "$(radar-measure phase-error truth.tif 0 out.tif 0)" 0.2
    at_most "$(radar-measure error truth.tif 1 coherence.tif 0)" 0.08
    alike ifg.tif out.tif
    [ "$(band_names coherence.tif)" = coherence ]
    nlsar-filter --input phase phase.tif -o phase-out.tif
    at_most "$(radar-measure phase-error truth.tif 0 phase-out.tif 0)" 0.2
}

@test "many looks are measured, and their steps and rings stay sharp" {
    make-radar 256 96 truth.tif phase top=160 looks=0
    make-radar 256 96 ifg.tif ifg top=160 looks=10
    nlsar-filter --estimate ifg.tif | jq -e '.speckle[0] | .looks >= 7 and .looks <= 14 and .correlation == [0, 0]'
    fails_with 0 "give --looks" nlsar-filter ifg.tif -o out.tif --coherence-out coherence.tif
    at_most "$(radar-measure phase-error truth.tif 0 out.tif 0)" 0.09
}

@test "each way to store an interferogram gives the same phase, in its own layout" {
    place=(left=140 looks=2)
    make-radar 96 64 ifg.tif ifg "${place[@]}"
    nlsar-filter ifg.tif -o want.tif
    make-radar 96 64 snap.tif q_ifg_VV,Intensity_HH,i_ifg_VV,phase_ifg,i_HH,q_HH "${place[@]}" gain=1e-5
    nlsar-filter snap.tif -o snap-out.tif
    at_most "$(radar-measure phase-error want.tif 0 snap-out.tif 3)" 0.001
    for band in 1 4 5; do [ "$(radar-measure error snap.tif $band snap-out.tif $band)" = 0 ]; done
    fails_with 1 "in like order" nlsar-filter --bands i_ifg_VV,i_ifg_VH,q_ifg_VH,q_ifg_VV,other,other snap.tif -o no.tif
    same_by band_names snap.tif snap-out.tif
    make-radar 96 64 iq.tif i_ifg,q_ifg "${place[@]}" named=0
    make-radar 96 64 two.tif ifg,ifg "${place[@]}" pages=2
    nlsar-filter --input interferogram iq.tif -o iq-out.tif
    at_most "$(jq -n "($(sample iq-out.tif 1 9 9) | atan2(.; $(sample iq-out.tif 0 9 9))) - $(sample snap-out.tif 3 9 9) | fabs")" 0.001
    nlsar-filter two.tif -o two-out.tif --quicklook look.png
    at_most "$(radar-measure phase-error two-out.tif 0 two-out.tif 1)" 0
    at_most "$(radar-measure phase-error want.tif 0 two-out.tif 3)" 0.01
}

@test "a complex image with no name is told from an SLC by its phase" {
    make-radar 128 96 ifg.tif ifg left=128 coherence=0.5 named=0
    fails_with 0 "an interferogram's" nlsar-filter ifg.tif -o guessed.tif
    nlsar-filter --input interferogram ifg.tif -o told.tif
    [ "$(radar-measure phase-error guessed.tif 0 told.tif 0)" = 0 ]
    nlsar-filter --input slc --stats ifg.tif -o slc.tif 2>&1 | grep '^{' | jq -e '.kind == "slc"'
    for blur in 0 2 6; do
        make-radar 128 96 slc.tif VV left=128 blur=$blur named=0
        nlsar-filter --estimate --stats slc.tif 2>&1 >/dev/null | tee said | grep '^{' | jq -e '.kind == "slc"'
        [[ $(cat said) != *interferogram* ]]
    done
}

@test "an interferogram too noisy to show its phase is told by its magnitudes, or else suspected" {
    for blur in 0 1; do
        make-radar 128 96 ifg.tif ifg left=128 coherence=0.1 blur=$blur named=0
        nlsar-filter --estimate --stats ifg.tif 2>&1 | grep '^{"' | jq -se 'any(.kind == "interferogram")'
    done
    make-radar 128 128 ifg.tif ifg left=128 coherence=0.2 looks=2 named=0
    nlsar-filter --estimate ifg.tif 2>&1 | grep -e "--input interferogram"
}

@test "fringes of one look are found at a coherence of 0.2" {
    make-radar 96 64 in.tif Amplitude_HH,Amplitude_VV,phase left=140 top=40 coherence=0.2
    nlsar-filter in.tif -o out.tif
    coherence_is out.tif 2 0.2
}

@test "detected images and their phase give the true coherence, for any looks and on fringes" {
    for looks in 1 4 20; do
        for coherence in 0.25 0.85; do
            make-radar 96 64 in.tif Amplitude_HH,Amplitude_VV,phase left=140 looks=$looks coherence=$coherence
            nlsar-filter in.tif -f -o out.tif
            coherence_is out.tif 2 $coherence
        done
    done
}

@test "a bright pixel that matches no other does not pass for fully coherent" {
    make-radar 96 64 in.tif Amplitude_HH,Amplitude_VV,phase looks=4 coherence=0.4 target=1
    nlsar-filter in.tif -o out.tif
    at_most "$(sample out.tif 2 40 40)" 0.6
}

@test "a product's own coherence is used, be it of each pixel's looks or of a window" {
    settings=(left=140 coherence=0.3)
    for band in Amplitude_HH Amplitude_VV phase coherence ifg; do make-radar 96 64 $band.tif $band "${settings[@]}" looks=4; done
    make-radar 96 64 smooth.tif coherence "${settings[@]}" looks=0 named=0
    for input in "Amplitude_HH.tif --pair Amplitude_VV.tif --phase phase.tif" "ifg.tif --looks 1" "phase.tif --looks 1"; do
        for given in coherence.tif smooth.tif; do
            # shellcheck disable=SC2086
            is_silent nlsar-filter $input --coherence $given -f -o out.tif --coherence-out found.tif
            coherence_is found.tif 0 0.3
        done
    done
    make-radar 96 64 snap.tif i_ifg_VV,q_ifg_VV,coherence "${settings[@]}" looks=4
    nlsar-filter --bands i_ifg_VV,q_ifg_VV,coh_VV --looks 1 snap.tif -f -o out.tif --coherence-out found.tif
    coherence_is found.tif 0 0.3
    [ "$(radar-measure error snap.tif 2 out.tif 2)" = 0 ]
}

@test "degrees are converted, and what cannot be a phase or a coherence is refused by name" {
    for band in Amplitude_HH Amplitude_VV phase phase_deg ifg; do make-radar 64 64 $band.tif $band left=140; done
    make-radar 64 64 unnamed.tif phase_deg left=140 named=0
    pair=(Amplitude_HH.tif --pair Amplitude_VV.tif)
    nlsar-filter "${pair[@]}" --phase phase.tif -o radians.tif
    nlsar-filter "${pair[@]}" --phase phase_deg.tif -o degrees.tif
    at_most "$(radar-measure phase-error radians.tif 1 degrees.tif 1)" 0.001
    nlsar-filter phase.tif -f -o radians.tif
    echo '<PAMDataset><PAMRasterBand band="1"><UnitType>Degree</UnitType></PAMRasterBand></PAMDataset>' >unnamed.tif.aux.xml
    nlsar-filter --input phase unnamed.tif -f -o degrees.tif
    at_most "$(radar-measure difference radians.tif degrees.tif 57.29578)" 0.05
    rm unnamed.tif.aux.xml
    fails_with 1 "unnamed.tif: band 1 runs from -1" nlsar-filter "${pair[@]}" --phase unnamed.tif -o out.tif
    fails_with 1 "not a wrapped phase" nlsar-filter --input phase unnamed.tif -o out.tif
    fails_with 1 "Amplitude_VV.tif: band 1 runs" nlsar-filter ifg.tif --coherence Amplitude_VV.tif -o out.tif
    fails_with 1 "ifg.tif: its samples are complex" nlsar-filter phase.tif --coherence ifg.tif -o out.tif
    fails_with 1 "unnamed.tif: nothing says what band 1" nlsar-filter Amplitude_HH.tif --pair unnamed.tif --phase phase.tif -o out.tif
    fails_with 1 "give --input interferogram" nlsar-filter --input phase ifg.tif -o out.tif
    fails_with 1 "give --input phase" nlsar-filter --input interferogram phase.tif -o out.tif
    fails_with 1 "leave out --pair" nlsar-filter --input interferogram ifg.tif --pair ifg.tif -o out.tif
    fails_with 1 "--coherence goes with" nlsar-filter Amplitude_HH.tif --coherence phase.tif -o out.tif
    fails_with 1 "leave out --coherence-out" nlsar-filter Amplitude_HH.tif --coherence-out c.tif -o out.tif
    [ ! -e out.tif ]
}

@test "an interferogram's gaps stay, and the budget does not show" {
    for fill in "fill=nan" "fill=0" "fill=-9999 nodata=1"; do
        for band in phase i_ifg,q_ifg; do
            # shellcheck disable=SC2086
            make-radar 64 64 in.tif $band border=20 $fill
            nlsar-filter --looks 1 in.tif -f -o out.tif --coherence-out coherence.tif
            [ "$(sample out.tif 0 19 9)" = "$(sample in.tif 0 19 9)" ]
            at_most "$(radar-measure mean intensity coherence.tif 0 20 0 4 64 | jq '. - 0.7 | fabs')" 0.07
        done
    done
    make-radar 330 200 ifg.tif ifg looks=2
    run nlsar-filter --memory 1M ifg.tif -o none.tif --coherence-out nothing.tif --quiet
    for memory in "${output##* }" 1G; do
        mkdir "$memory"
        nlsar-filter --memory "$memory" ifg.tif -o "$memory/out.tif" --coherence-out "$memory/coherence.tif"
    done
    diff -r "${output##* }" 1G
}

@test "the GPU's schedule gives the same phase and coherence" {
    make-radar 40 40 ifg.tif ifg left=140 looks=8 border=3
    for schedule in cpu gpu; do
        CLPIX_SCHEDULE=$schedule nlsar-filter --preset fast --looks 8 ifg.tif -o $schedule.tif --coherence-out $schedule-coherence.tif
    done
    at_most "$(radar-measure phase-error cpu.tif 0 gpu.tif 0)" 0.002
    at_most "$(radar-measure error cpu-coherence.tif 0 gpu-coherence.tif 0)" 0.002
}

@test "images on other grids are refused, and an interferogram's outputs lie where it does" {
    need_program gdal_translate
    make-radar 64 48 slc.tif HH
    make-radar 64 48 ifg.tif ifg
    make-radar 64 48 coherence.tif coherence looks=4
    # place INPUT OUTPUT CRS EASTING [OPTION...]
    place() { gdal_translate -q -a_srs "$3" -a_ullr "$4" 9000 $(($4 + 640)) 8520 "${@:5}" "$1.tif" "$2.tif"; }
    place slc here EPSG:32633 5000
    n=0
    for way in "" "-co PROFILE=BASELINE" "-co PROFILE=BASELINE -co TFW=YES" "-mo AREA_OR_POINT=Point"; do
        read -ra options <<<"$way"
        n=$((n + 1))
        place slc same$n EPSG:32633 5000 "${options[@]}"
        place slc moved$n EPSG:32633 5005 "${options[@]}"
        place slc zone$n EPSG:32634 5000 "${options[@]}"
        is_silent nlsar-filter here.tif --pair same$n.tif -f -o pair.tif
        fails_with 1 "moved$n.tif: is on another grid than here.tif, up to 0.5" nlsar-filter here.tif --pair moved$n.tif -o out.tif
        fails_with 1 "zone$n.tif: is in another CRS" nlsar-filter here.tif --pair zone$n.tif -o out.tif
    done
    for longitude in 9 10; do place slc own$longitude "+proj=laea +lon_0=$longitude +lat_0=50 +ellps=GRS80" 5000; done
    fails_with 1 "another CRS" nlsar-filter own9.tif --pair own10.tif -o out.tif
    place ifg mapped EPSG:32633 5000
    place coherence away EPSG:32633 6000
    fails_with 1 "away.tif: is on another grid" nlsar-filter mapped.tif --coherence away.tif -o out.tif
    nlsar-filter mapped.tif --coherence coherence.tif -o out.tif --coherence-out found.tif
    for output in out.tif found.tif; do same_by georeferencing mapped.tif $output; done
    gdalinfo out.tif | grep CFloat32
}

@test "a real city pair has few residues, and best no more than default" {
    need_data
    for preset in default best; do
        nlsar-filter --preset $preset "$DATA/cases/sar/city_a.tif" --pair "$DATA/cases/sar/city_b.tif" -o $preset.tif
    done
    at_most "$(radar-measure residues default.tif)" 80
    at_most "$(radar-measure residues best.tif)" "$(radar-measure residues default.tif)"
    at_least "$(radar-measure residues best.tif)" 1 # the river has no phase to find
}
