#!/usr/bin/env bats
# SNAP's BEAM-DIMAP and GeoTIFF, and Sentinel-1's SAFE folders.

bats_require_minimum_version 1.5.0
load helpers
load products

NODATA='<NO_DATA_VALUE_USED>true</NO_DATA_VALUE_USED><NO_DATA_VALUE>0.0</NO_DATA_VALUE>'
VIRTUAL='<VIRTUAL_BAND>true</VIRTUAL_BAND><EXPRESSION>a &lt; b</EXPRESSION>'

prepare() {
    need_program gdalinfo
}

despeckle() {
    nlsar-filter -q --preset fast "$@"
}

samples() {
    gdal_translate -q -of ENVI -ot Float32 -b "${BAND:-1}" "$1" "$SCRATCH/samples.img" && cksum <"$SCRATCH/samples.img"
}

# facts FILE FILTER
facts() {
    gdalinfo -json "$1" | jq -c "$2"
}

POINTS='[.gcps.gcpList[] | [.pixel, .line, .x, .y]]'

# The contents of each such element, in a .dim file or a TIFF.
elements() {
    grep -ao "<$1>[^<]*" "$2" | cut -d'>' -f2 | xargs
}

# place WKT: for make_dimap.
place() {
    echo "<Coordinate_Reference_System><WKT>$1</WKT></Coordinate_Reference_System>
        <Geoposition><IMAGE_TO_MODEL_TRANSFORM>10.0,0.0,0.0,-20.0,5000.0,9000.0</IMAGE_TO_MODEL_TRANSFORM></Geoposition>"
}

@test "a DIMAP product keeps all but its samples and their statistics" {
    make_dimap scene "$(dimap_band Intensity_VV float32 intensity "$NODATA")" "$(dimap_band VV_db float32 intensity_db "$VIRTUAL")" \
        "$(dimap_band layover_shadow_mask int8 bit '<INDEX_CODING_NAME>classes</INDEX_CODING_NAME>')" \
        "$(dimap_band Amplitude_VH float32 amplitude "$NODATA")"
    gdalinfo -stats scene.data/Intensity_VV.img >/dev/null
    despeckle scene.dim -o filtered.dim
    holds_only filtered.data {Amplitude_VH,Intensity_VV,layover_shadow_mask}.{hdr,img} \
        tie_point_grids/{latitude,longitude}.{hdr,img} vector_data/pins.csv
    for kept in tie_point_grids vector_data layover_shadow_mask.img; do
        diff -r scene.data/$kept filtered.data/$kept
    done
    for element in BAND_NAME DATA_TYPE PHYSICAL_UNIT EXPRESSION NO_DATA_VALUE STEP_X; do
        same_by elements $element scene.dim filtered.dim
    done
    grep -q '"ABS_ORBIT" type="int32">24843' filtered.dim
    grep -q 'clpix_history.*nlsar-filter' filtered.dim
    run ! grep 'STX_MAX\|scene\.' filtered.dim
    grep -q 'byte order = 1' filtered.data/Amplitude_VH.hdr
    make-radar 64 48 alone.tif Intensity_VV
    despeckle alone.tif -o wanted.tif
    same_by samples wanted.tif filtered.data/Intensity_VV.img
    despeckle filtered.dim -o again.tif
    [ "$(facts again.tif "$POINTS")" = '[[0.5,0.5,7,50],[63.5,0.5,8,50],[0.5,47.5,7,48],[63.5,47.5,8,48]]' ]
    [ "$(facts again.tif '[.bands[].description]')" = '["Intensity_VV","layover_shadow_mask","Amplitude_VH"]' ]
}

@test "a band that is named as dB is in dB, whatever its unit" {
    make_dimap scene "$(dimap_band VV_db float32 intensity)"
    despeckle scene.dim --stats -o out.tif 2>&1 | jq -e '.kind == "db"'
}

@test "i and q give bands that SNAP knows, beside the bands that are no signal" {
    make_dimap one "$(dimap_band i_IW1_VV float32 real)" "$(dimap_band q_IW1_VV float32 imaginary)" \
        "$(dimap_band Intensity_IW1_VV float32 intensity "$VIRTUAL")" "$(dimap_band elevation uint8 meters)"
    make_dimap two "$(dimap_band i_VH float32 real)" "$(dimap_band q_VH float32 imaginary)" \
        "$(dimap_band i_VV float32 real)" "$(dimap_band q_VV float32 imaginary)"
    despeckle one.dim two.dim -O out
    [ "$(elements BAND_NAME out/one.dim)" = "Intensity_IW1_VV elevation" ]
    [ "$(elements BAND_INDEX out/one.dim) $(elements NBANDS out/one.dim)" = "0 1 0 1 2" ]
    run ! grep EXPRESSION out/one.dim
    cmp one.data/elevation.img out/one.data/elevation.img
    [ "$(elements BAND_NAME out/two.dim)" = "C11 C12_real C12_imag C22" ]
    [ "$(elements PHYSICAL_UNIT out/two.dim)" = "intensity real imaginary intensity" ]
    make-radar 64 48 both.tif VH,VV
    despeckle both.tif -o wanted.tif
    gdal_translate -q -b 3 wanted.tif third.tif
    same_by samples third.tif out/two.data/C12_imag.img
    fails_with 1 "complex" denoise two.dim -o no.dim
}

@test "SNAP's tag names the bands of a GeoTIFF, and stays true" {
    make_dimap scene "$(dimap_band i_VV float32 real "$NODATA")" "$(dimap_band q_VV float32 imaginary "$NODATA")"
    despeckle --input interferogram scene.dim -o ours.tif
    LC_ALL=C sed 's/ role="/ hole="/g' ours.tif >snap.tif
    [ "$(facts snap.tif '[.bands[].description]')" = '[null,null]' ]
    despeckle --input slc <snap.tif >filtered.tif
    [ "$(elements BAND_NAME filtered.tif)" = Intensity_VV ]
    grep -aq 'ABS_ORBIT' filtered.tif
    despeckle filtered.tif -o back.dim
    grep -q 'ABS_ORBIT' back.dim
    diff scene.data/tie_point_grids/latitude.img back.data/tie_point_grids/latitude.img
    quick sr-upscale filtered.tif -o large.tif 2>&1 | grep "SNAP's metadata"
    run ! grep -a Dimap_Document large.tif
}

@test "a grid and its coordinate system pass between DIMAP and GeoTIFF" {
    local number=0
    for crs in EPSG:4326 EPSG:32733 EPSG:3035 '+proj=stere +lat_0=52 +lon_0=5 +datum=WGS84'; do
        number=$((number + 1))
        wkt=$(gdalsrsinfo -o wkt1 "$crs")
        [ $number -gt 2 ] || wkt=$(gdalsrsinfo -o wkt_simple "$crs") # without its code, as SNAP's are
        PLACE=$(place "$wkt") make_dimap $number "$(dimap_band Amplitude_VV float32 amplitude)"
        denoise $number.dim -o $number.tif
        gdal_translate -q $number.tif plain.tif
        quick sr-upscale -f plain.tif -o large.dim
        denoise -f large.dim -o large.tif
        for file in $number.tif large.data/Amplitude_VV.img large.tif; do
            [ "$(facts "$file" '.cornerCoordinates | [.upperLeft, .lowerRight]')" = '[[5000,9000],[5640,8040]]' ]
            same_by gdalsrsinfo -o proj4 "$crs" "$file"
        done
    done
}

@test "a product is replaced whole, and never at an input's cost" {
    mkdir in
    make_dimap in/a "$(dimap_band Amplitude_VV float32 amplitude)"
    make_dimap b "$(dimap_band Amplitude_VH float32 amplitude)"
    is_silent denoise in -O out
    fails_with 1 "already exists" denoise b.dim -o out/a.dim
    denoise -f b.dim -o out/a.dim
    holds_only out a.data/{Amplitude_VH.{hdr,img},tie_point_grids/{latitude,longitude}.{hdr,img},vector_data/pins.csv} a.dim
    is_silent denoise in -O out --skip-existing
    fails_with 1 "is also an input" denoise -f b.dim -o b.data/Amplitude_VH.img
    cp b.dim renamed.dim
    fails_with 1 "b.data: holds an input" denoise -f renamed.dim -o b.dim
    mkdir mine.data
    fails_with 1 "mine.data: is in the way" denoise -f b.dim -o mine.dim
    fails_with 1 "several files" denoise b.dim --format dimap
}

@test "a damaged product is refused, and leaves nothing" {
    make_dimap a "$(dimap_band Amplitude_VV float32 amplitude)"
    mkdir out
    refuses() {
        sed "$2" a.dim >changed.dim
        fails_with 1 "$1" denoise changed.dim -o out/x.dim
    }
    refuses "its header does not describe 65x48" 's/<NCOLS>64/<NCOLS>65/'
    refuses "another size" 's|<DATA_TYPE>|<BAND_RASTER_WIDTH>9</BAND_RASTER_WIDTH><BAND_RASTER_HEIGHT>9</BAND_RASTER_HEIGHT>&|'
    refuses "keep the .data folder" 's/a\.data/gone.data/'
    refuses "cannot be a file's name" 's|>Amplitude_VV<|>../x<|'
    refuses "damaged" "\$d"
    refuses "not a BEAM-DIMAP" 's/Dimap_/Other_/'
    truncate -s -1 a.data/Amplitude_VV.img
    refuses "is truncated" ''
    holds_only out
    [ -z "$(ls -A out)" ]
}

@test "a SAFE folder gives each measurement with its kind and its tie points" {
    local name=measurement/s1a-iw-grd-vv-20210401t052623-001.tiff
    mkdir archive
    make_safe archive/GRD.SAFE grd VV VH
    make_safe archive/SLC.SAFE slc HH
    is_silent nlsar-filter --preset fast archive -O out
    holds_only out GRD.SAFE/{"${name/vv/vh}",$name} "SLC.SAFE/${name/grd-vv/slc-hh}"
    for output in out/*/*/*; do
        [ "$(facts "$output" "$POINTS")" = '[[0,0,150,50],[40,0,-170,50],[63,0,-147,50],[0,47,150,3],[40,47,-170,3],[63,47,-147,3]]' ]
    done
    [ "$(facts out/GRD.SAFE/$name '.bands[] | [.type, .description, .noDataValue]')" = '["UInt16","Amplitude_VV",0]' ]
    cp archive/GRD.SAFE/$name copy.tif
    despeckle --input amplitude --nodata 0 copy.tif -o wanted.tif
    same_by samples wanted.tif out/GRD.SAFE/$name
    despeckle archive/GRD.SAFE/manifest.safe -O named
    diff -r named out/GRD.SAFE
    # A longitude is 150 more than its column, also across 180 degrees.
    despeckle archive/GRD.SAFE/$name -o grd.dim
    despeckle grd.dim -o grd.tif
    facts grd.tif '[.gcps.gcpList[] | (.x - .pixel - 150 | if . < -180 then . + 360 else . end), .y + .line - 50 | fabs] | max < 1e-4' | grep true
    gdal_translate -q -a_srs EPSG:4326 -gcp 0 0 7 50 -gcp 64 0 8 50 -gcp 3 48 7 49 copy.tif archive/GRD.SAFE/$name
    despeckle archive/GRD.SAFE/$name -o own.tif
    [ "$(facts own.tif "$POINTS")" = '[[0,0,7,50],[64,0,8,50],[3,48,7,49]]' ]
    fails_with 1 "rows and columns" despeckle own.tif -o own.dim
}
