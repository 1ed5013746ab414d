#!/usr/bin/env bats
# nlsar-filter's time series, and --cross. The unit tests check what becomes of changes.

load ../helpers
load nlsar

# dates FOLDER BANDS [SETTING...]: four dates of the same ground, in 1.tif to 4.tif.
dates() {
    mkdir "$1"
    local date
    for date in 1 2 3 4; do make-radar 72 64 "$1/$date.tif" "$2" top=80 seed=$date "${@:3}"; done
}

all() {
    nlsar-filter --temporal all "$@"
}

# same_band A BAND B BAND
same_band() {
    at_most "$(radar-measure error "$@")" 0.001
}

@test "pages, files and bands with dates in their names give the same, and beat a date alone" {
    need_program tiffcp
    need_program gdalbuildvrt
    dates in Intensity_VV
    make-radar 72 64 truth.tif Intensity_VV top=80 looks=0
    tiffcp in/*.tif pages.tif 2>/dev/null
    for date in 1 2 3 4; do gdal_translate -q -a_ullr 0 64 72 0 in/$date.tif $date.tif; done
    gdalbuildvrt -q -separate bands.vrt 2.tif 1.tif 4.tif 3.tif
    gdal_translate -q bands.vrt bands.tif
    all --series in --estimate >model.json
    jq '.speckle |= . + . + . + .' model.json >bands.json
    for radius in 1 all; do
        is_silent nlsar-filter --temporal $radius --series in -f -O out
        nlsar-filter --temporal $radius --model model.json --input intensity pages.tif -f -o pages-out.tif
        nlsar-filter --temporal $radius --model bands.json bands.tif -f -o bands-out.tif \
            --bands Sigma0_VV_mst_13Jan2020,Sigma0_VV_slv1_20Dec2019,Sigma0_VV_slv2_06Feb2020,Sigma0_VV_slv3_25Jan2020
        for page in 0 1 2 3; do
            same_band pages-out.tif $page out/$((page + 1)).tif 0
            same_band bands-out.tif $((page ^ 1)) out/$((page + 1)).tif 0
        done
    done
    nlsar-filter in/2.tif -o alone.tif
    at_most "$(radar-measure difference truth.tif out/2.tif)" "$(radar-measure difference truth.tif alone.tif)"
}

@test "amplitudes, dB and SLCs give what their intensities do, and each date keeps its gaps" {
    echo '{"speckle": [{"looks": 1, "correlation": [0, 0]}]}' >model.json
    for band in Intensity_VV Amplitude_VV VV_db VV i_VV,q_VV; do
        dates $band $band
        make-radar 72 64 $band/3.tif $band top=80 seed=3 border=9
        all --model model.json --series $band -O $band-out
    done
    alike {Intensity_VV,VV}-out/3.tif
    alike {Intensity_VV,i_VV\,q_VV}-out/3.tif
    for unit in amplitude:Amplitude_VV db:VV_db; do
        within_db "$(radar-measure mean ${unit%:*} ${unit#*:}-out/3.tif 0 30 40 1 1)" "$(sample VV-out/3.tif 0 30 40)" 0.01
    done
    [ "$(radar-measure zeros VV-out/3.tif) $(radar-measure zeros VV-out/2.tif)" = "$((9 * 64)) 0" ]
    within_db "$(radar-measure mean intensity VV-out/2.tif 0 0 0 9 40)" 1 0.5
}

@test "--cross gives what two bands do, in outputs of its own, and resumes" {
    dates vv Intensity_VV looks=4
    dates vh Intensity_VH looks=4
    dates both Intensity_VV,Intensity_VH looks=4
    all --series both -O joint
    is_silent all --series vv --cross vh -O out
    holds_only out {,vh/}{1..4}.tif
    same_band joint/3.tif 0 out/3.tif 0
    same_band joint/3.tif 1 out/vh/3.tif 0
    all --series vv -O alone
    at_least "$(radar-measure difference {out,alone}/3.tif)" 0.002
    cp -r out first
    rm out/2.tif out/vh/3.tif
    all --series vv --cross vh -O out --skip-existing
    diff -r first out
    dates smooth Intensity_VH looks=40
    all --series vv --cross smooth -O apart
    same_band apart/3.tif 0 alone/3.tif 0
}

@test "two SLC files make the C2 that two bands do" {
    for band in VV VH VV,VH; do make-radar 64 64 $band.tif $band; done
    nlsar-filter VV,VH.tif -o want.tif
    for order in VV:VH VH:VV; do
        nlsar-filter ${order%:*}.tif --cross ${order#*:}.tif -f -o out.tif
        same_by recode want.tif out.tif
    done
    [ "$(band_names out.tif)" = C11,C12_real,C12_imag,C22 ]
}

@test "dates that do not belong together are refused, and a single one gets a warning" {
    need_program gdal_translate
    dates in Intensity_VV
    dates vh Intensity_VH
    mkdir moved
    for date in 1 2; do gdal_translate -q -a_ullr $date 64 7$((date + 2)) 0 in/$date.tif moved/$date.tif; done
    fails_with 1 "moved/2.tif: is on another grid" all --series moved -O out
    cp in/3.tif moved/0.tif
    fails_with 1 "moved/2.tif: is on another grid" all --series moved -O out
    fails_with 1 "in its polarisation" all --series in/1.tif vh/2.tif -O out
    fails_with 2 "is the input itself" all --series in --cross in -O out
    cp in/1.tif VV_20200101.tif
    cp vh/1.tif VH_20200113.tif
    fails_with 2 "has 1 images for 4 inputs" all --series in --cross VH_20200113.tif -O out
    fails_with 2 "of another date" all VV_20200101.tif --cross VH_20200113.tif -O out
    fails_with 1 "only complex images make a matrix" nlsar-filter in/1.tif --cross vh/1.tif -O out
    make-radar 64 64 c3.tif "$C3"
    fails_with 1 "no phases or matrices" all c3.tif -O out
    make-radar 64 64 three.tif Intensity_VV,Intensity_VH,Intensity_HH
    fails_with 1 "one band of each kind" all three.tif --input intensity -O out \
        --bands VV_01Jan2020,VH_01Jan2020,VV_13Jan2020
    [ -z "$(find . -path './out/*')" ]
    fails_with 2 "leave out --enl" all in/1.tif --enl looks.tif -o one.tif
    fails_with 0 "add --series" all in/1.tif -o one.tif
}

@test "a date in another unit, a smoother one or a repeated one is named, and spoils no other" {
    dates in Intensity_VV looks=4 named=0
    odd() { all --input intensity --series in "$@"; }
    make-radar 72 64 in/3.tif VV_db top=80 seed=3 looks=4 named=0
    fails_with 1 "3.tif: band 1 seems to be in decibels" odd -O out
    make-radar 72 64 in/3.tif Amplitude_VV top=80 seed=3 looks=4 named=0
    fails_with 0 "3.tif: band 1 has 0.2" odd -O out
    odd --estimate | jq -e '.speckle[0].looks < 5'
    make-radar 72 64 in/3.tif Intensity_VV top=80 seed=3 looks=4 named=0
    make-radar 72 64 in/5.tif Intensity_VV top=80 seed=5 looks=9 named=0
    odd --estimate | jq -e '.speckle[0].looks < 5'
    cp in/1.tif in/5.tif
    fails_with 0 "5.tif: band 1 repeats band 1 of in/1.tif" odd -f -O out
}

@test "five bands without names are dates" {
    need_program gdalbuildvrt
    dates in Intensity_VV named=0
    make-radar 72 64 in/5.tif Intensity_VV top=80 seed=5 named=0
    for date in {1..5}; do gdal_translate -q -a_ullr 0 64 72 0 in/"$date".tif "$date".tif; done
    gdalbuildvrt -q -separate cube.vrt {1..5}.tif
    gdal_translate -q cube.vrt cube.tif
    is_silent all --input intensity cube.tif -o cube-out.tif
    all --input intensity --series in -O out
    at_most "$(radar-measure error cube-out.tif 3 out/4.tif 0)" 0.05
}

@test "200 dates of two polarisations need few open files and little memory" {
    mkdir vv vh
    for seed in 0 1 2; do
        make-radar 32 24 vv$seed.tif Intensity_VV looks=4 seed=$seed
        make-radar 32 24 vh$seed.tif Intensity_VH looks=4 seed=$seed
    done
    for date in {1..200}; do for band in vv vh; do ln $band$((date % 3)).tif $band/"$date".tif; done; done
    (ulimit -n 100 && all --series vv --cross vh -O out --memory 64M)
    [ "$(find out -type f | wc -l)" = 400 ]
    cmp out/vh/{2,197}.tif
}

@test "a real stack has its looks, and each date keeps its mean" {
    need_data
    all --input intensity --series "$DATA/cases/sar/rtc_vv" --cross "$DATA/cases/sar/rtc_vh" -O out --stats 2>stats.json
    head -1 stats.json | jq -e 'all(.model.speckle[]; .looks > 8 and .looks < 11.5)'
    for date in "$DATA"/cases/sar/rtc_vv/*.tif; do
        within_db "$(radar-measure mean intensity "$date" 0 0 0 100 100)" \
            "$(radar-measure mean intensity "out/${date##*/}" 0 0 0 100 100)" 0.1
    done
    need_program gdalinfo
    same_by georeferencing "${date/rtc_vv/rtc_vh}" "out/rtc_vh/${date##*/}"
}
