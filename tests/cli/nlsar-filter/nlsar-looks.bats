#!/usr/bin/env bats
# What nlsar-filter measures of textured scenes and of water less its noise floor.

load ../helpers
load nlsar

CASES=$DATA/cases/sar

# has_looks TRUTH ARGUMENT...: within a factor of 1.5.
has_looks() {
    within_db "$(nlsar-filter --estimate "${@:2}" | jq '.speckle[0].looks')" "$1" 1.76
}

@test "real and simulated texture is not measured as speckle, and a doubt is told" {
    need_data
    has_looks 12 --input intensity "$CASES/textured.tif"
    has_looks 14 "$CASES/fields_T3"
    has_looks 55 "$SAR/T3"
    for date in "$CASES"/rtc_v[vh]/*.tif; do
        has_looks 10 --input intensity "$date"
    done
    nlsar-filter --estimate --input intensity "$date" 2>&1 | grep "cannot tell fine texture"
    nlsar-filter --estimate --input db "$SAR/s1_grd_db.tif" |
        jq -e 'all(.speckle[]; .looks > 3 and .looks < 5 and all(.correlation[]; . > 0.7))'
}

@test "one band of a smoothed product has its looks, or a doubt is told" {
    need_data
    need_program gdal_translate
    gdal_translate -q "$SAR/T3/T11.bin" smoothed.tif
    has_looks 55 --input intensity smoothed.tif
    gdal_translate -q "$CASES/fields_T3/T11.bin" fields.tif
    nlsar-filter --estimate --input intensity fields.tif 2>&1 | grep "looks are unsure"
}

@test "a noise floor is saved with the model, and its water is smoothed" {
    need_data
    nlsar-filter --input intensity --estimate "$CASES/subtracted_water.tif" | tee model.json |
        jq -e '.speckle[0].noise_floor | . > 0.0009 and . < 0.0011'
    nlsar-filter --input intensity "$CASES/subtracted_water.tif" -o fitted.tif
    smooths intensity "$CASES/subtracted_water.tif" fitted.tif 0 56 8 8 80 176
    nlsar-filter --input intensity --model model.json "$CASES/subtracted_water.tif" -o reused.tif
    [ "$(psnr fitted.tif reused.tif)" = inf ]
}

@test "a band without speckle is copied, as if it were named so" {
    need_program gdalbuildvrt
    make-radar 96 96 radar.tif Intensity_HH looks=4
    make-radar 96 96 smooth.tif Intensity_HH looks=0 top=96
    gdal_translate -q -a_ullr 0 96 96 0 smooth.tif 1.tif
    gdal_translate -q -a_ullr 0 96 96 0 radar.tif 2.tif
    gdalbuildvrt -q -separate both.vrt 1.tif 2.tif
    gdal_translate -q both.vrt in.tif
    fails_with 0 "in.tif: band 1 has no speckle" nlsar-filter --input intensity in.tif -o found.tif
    nlsar-filter --input intensity --bands other,HH in.tif -o named.tif
    [ "$(psnr found.tif named.tif)" = inf ]
}
