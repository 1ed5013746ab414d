#!/usr/bin/env bats
# nlsar-filter on correlated speckle, where it thins its window and puts thin lines back.

load ../helpers
load nlsar

@test "the dark lines of correlated speckle keep 2.5 of their 4.2 dB" {
    need_data
    nlsar-filter --input intensity "$DATA/cases/sar/dark_lines.tif" -o out.tif
    for top in 15 79 143; do
        line=$(radar-measure mean intensity out.tif 0 0 $top 192 2)
        ground=$(radar-measure mean intensity out.tif 0 0 $((top + 8)) 192 16)
        at_most "$(jq -n "10 * ($line / $ground | log10)")" -2.5
    done
}

@test "the budget does not show in correlated speckle" {
    make-radar 500 300 grd.tif Intensity_HH looks=4 blur=3 border=3
    for preset in default best; do
        run nlsar-filter --preset $preset --memory 1M grd.tif -o out.tif
        [[ $status == 1 && $output == *"give --memory "* ]]
        nlsar-filter --preset $preset --memory "${output##* }" grd.tif -f -o least.tif
        nlsar-filter --preset $preset grd.tif -f -o ample.tif
        cmp least.tif ample.tif
    done
}
