#!/usr/bin/env bats
# The files beside an image that GIS programs read with it, in all three filters.

bats_require_minimum_version 1.5.0
load helpers

FILTERS=(bm3d-denoise nlsar-filter sr-upscale)

prepare() {
    need_program gdal_translate
    make-sample grey 48 40 1 "$SCRATCH/clean.tif" plain.tif
}

# The place on the map, whatever the size of the pixels.
outline() {
    gdalinfo -json "$1" | jq -c '.size as $size | [(select(.geoTransform) | .cornerCoordinates), .coordinateSystem.wkt,
        [.gcps.gcpList[]? | [.pixel / $size[0], .line / $size[1], .x, .y]]]'
}

# pam IMAGE TEXT
pam() {
    echo "<PAMDataset>$2</PAMDataset>" >"$1.aux.xml"
}

nodata_of_band() {
    echo "<PAMRasterBand band=\"$1\"><NoDataValue>$2</NoDataValue></PAMRasterBand>"
}

@test "a world file, a .prj and a .aux.xml keep the image in its place" {
    mkdir in
    cp plain.tif in/world.tif
    printf '%s\r\n' 10 2 1 -10,5 5000 9000 >in/world.TFW
    gdalsrsinfo -o wkt_esri --single-line EPSG:32633 >in/world.prj
    gdal_translate -q -a_srs EPSG:3035 -a_ullr 5000 9000 5480 8600 plain.tif in/grid.png
    gdal_translate -q -a_srs EPSG:4326 -gcp 0 0 7 50 -gcp 48 0 8 50 -gcp 3 40 7 49 plain.tif in/points.png
    for tool in "${FILTERS[@]}"; do
        is_silent quick "$tool" in -O "$tool"
        holds_only "$tool" grid.png grid.png.aux.xml points.png points.png.aux.xml world.TFW world.prj world.tif
        for name in world.tif grid.png points.png; do
            same_by outline in/$name "$tool/$name"
        done
        cmp in/world.prj "$tool/world.prj"
    done
}

@test "an output that takes no sidecars has their place in itself" {
    printf '%s\n' 10 0 0 -10 5005 8995 >plain.tfw
    gdalsrsinfo -o wkt_esri --single-line EPSG:32733 >plain.prj
    quick sr-upscale plain.tif >piped.tif
    denoise plain.tif -o raw.img
    for output in piped.tif raw.img; do
        [ "$(gdalinfo -json $output | jq -c '.cornerCoordinates | [.upperLeft, .lowerRight]')" = '[[5000,9000],[5480,8600]]' ]
        gdalsrsinfo -o epsg $output | grep 32733
    done
    denoise plain.tif --format png 2>&1 >piped.png | grep "plain.tfw: cannot follow"
    denoise plain.tif -o other.png
    cmp plain.tfw other.pgw
}

@test "RPC and MapInfo files are rescaled" {
    local ones zeros
    zeros=$(printf ' 0%.0s' {1..17})
    ones="1 0 0$zeros"
    pam plain.tif "<Metadata domain=\"RPC\">$(for item in LINE_OFF=20 SAMP_OFF=24 LAT_OFF=50 LONG_OFF=7 \
        HEIGHT_OFF=0 LINE_SCALE=20 SAMP_SCALE=24 LAT_SCALE=1 LONG_SCALE=1 HEIGHT_SCALE=1 \
        "LINE_NUM_COEFF=0 0 -1$zeros" "SAMP_NUM_COEFF=0 1 0$zeros" "LINE_DEN_COEFF=$ones" "SAMP_DEN_COEFF=$ones"; do
        echo "<MDI key=\"${item%=*}\">${item#*=}</MDI>"
    done)</Metadata>"
    gdal_translate -q -co PROFILE=BASELINE -co RPB=YES plain.tif rpb.tif
    gdal_translate -q -co PROFILE=BASELINE -co RPB=NO -co RPCTXT=YES plain.tif text.tif
    rm -f rpb.tif.aux.xml text.tif.aux.xml
    for name in plain rpb text; do
        quick sr-upscale --scale 2 $name.tif -o $name-2.tif
        [ "$(echo 7.5 50.5 | gdaltransform -rpc -i -output_xy $name-2.tif)" = "73 21" ]
    done
    cp "$SCRATCH/clean.tif" map.tif
    printf '%s\n' '!table' '!version 300' 'Definition Table' '  File "map.tif"' '  Type "RASTER"' \
        '  (100,900) (0,0) Label "1",' '  (580,900) (48,0) Label "2",' '  (580,500) (48,40) Label "3"' >map.tab
    quick sr-upscale --scale 2 map.tif -o map-2.tif
    gdalinfo map-2.tif | grep 'Lower Right.*580.*500'
}

@test "the nodata of a .aux.xml and a .msk are not filtered" {
    gdal_translate -q -srcwin -9 0 48 40 -a_nodata 0 plain.tif tagged.tif
    gdal_translate -q -co PROFILE=BASELINE tagged.tif beside.tif
    gdal_translate -q -a_nodata none tagged.tif bare.png
    pam bare.png "$(nodata_of_band 1 0)"
    gdal_translate -q -mask mask,1 -a_nodata none --config GDAL_TIFF_INTERNAL_MASK YES tagged.tif inner.tif
    gdal_translate -q -mask mask,1 -a_nodata none --config GDAL_TIFF_INTERNAL_MASK NO tagged.tif outer.tif
    for tool in bm3d-denoise sr-upscale; do
        quick $tool tagged.tif beside.tif bare.png inner.tif outer.tif -O $tool
        for name in beside.tif bare.png; do
            same_by recode $tool/tagged.tif $tool/$name
            gdalinfo $tool/$name | grep "NoData Value=0"
        done
        same_by recode $tool/inner.tif $tool/outer.tif
        for name in inner outer; do
            gdal_translate -q -b mask $tool/$name.tif $tool/$name-mask.png
        done
        same_by recode $tool/inner-mask.png $tool/outer-mask.png
    done
    cmp outer.tif.msk bm3d-denoise/outer.tif.msk
}

@test "-f leaves nothing of an older output in force" {
    for tool in "${FILTERS[@]}"; do
        gdal_translate -q -a_ullr 5000 9000 5480 8600 -co PROFILE=BASELINE -co TFW=YES -mask 1 \
            --config GDAL_TIFF_INTERNAL_MASK NO "$SCRATCH/clean.tif" out.tif
        gdaladdo -q -ro out.tif 2
        gdalinfo -stats out.tif | grep -c 'out.tif.ovr\|out.tif.msk\|out.tif.aux.xml'
        quick "$tool" -f plain.tif -o out.tif
        holds_only . out.tif plain.tif
    done
}

@test "a failed run, or one without -f, removes no sidecar" {
    cp plain.tif out.tif
    gdaladdo -q -ro out.tif 2
    head -c 900 plain.tif >short.tif
    run ! denoise -f short.tif -o out.tif
    rm out.tif
    fails_with 1 "out.tif.ovr: is left from an older file" denoise plain.tif -o out.tif
    holds_only . out.tif.ovr plain.tif short.tif
}

@test "another file's sidecars stay as they are" {
    gdal_translate -q -a_ullr 5000 9000 5480 8600 -co WORLDFILE=YES --config GDAL_PAM_ENABLED NO plain.tif scan.png
    echo 'LOCAL_CS["a"]' >scan.prj
    cp scan.wld before
    quick sr-upscale -f scan.png -o scan.tif
    cmp before scan.wld
    same_by outline scan.png scan.tif
    touch roads.shp
    echo 'LOCAL_CS["b"]' | tee roads.prj >roads.tab
    fails_with 1 "roads.prj: belongs to another file" denoise -f scan.png -o roads.tif
    denoise -f plain.tif -o roads.tif
    cmp roads.prj roads.tab
    ln -s before linked.pgw
    denoise -f scan.png -o linked.png
    same_by outline scan.png linked.png
    fails_with 1 "is also an input" denoise -f scan.png -o scan.wld
}

@test "each file of a series has its own sidecars" {
    mkdir in
    for i in 1 2 3; do
        cp plain.tif in/t$i.tif
        printf '%s\n' 10 0 0 -10 ${i}000 9000 >in/t$i.tfw
    done
    denoise --series --temporal 1 in -O out
    for i in 1 2 3; do cmp in/t$i.tfw out/t$i.tfw; done
}

@test "sidecars that cannot be honoured are refused" {
    echo 1 2 3 >plain.tfw
    fails_with 1 "six numbers" denoise plain.tif -o out.tif
    rm plain.tfw
    pam plain.tif "<SRS>"
    fails_with 1 ".aux.xml file is damaged" denoise plain.tif -o out.tif
    gdal_translate -q -b 1 -b 1 "$SCRATCH/clean.tif" two.tif
    pam two.tif "$(nodata_of_band 1 0)$(nodata_of_band 2 255)"
    fails_with 1 "differ in their nodata values" denoise two.tif -o out.tif
}
