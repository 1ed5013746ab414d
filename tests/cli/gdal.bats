#!/usr/bin/env bats
# ENVI, ISCE, ROI_PAC, VRT, netCDF and HDF5 inputs, and ENVI, ISCE and cloud-optimised outputs.
# GDAL's tools make the inputs and check the outputs.

load helpers

# scene.tif has two named, scaled bands of floats on a UTM grid.
prepare() {
    need_program gdal_translate
    [ -e "$BUILD/lib/clpix/gdal.so" ] || skip "libgdal-dev is not installed"
    make-sample grey 64 48 1 "$SCRATCH/clean.tif" "$SCRATCH/noisy.tif"
    translate -ot Float32 -b 1 -b 1 -scale_2 0 255 9 99 -a_srs EPSG:32633 -a_nodata -9 \
        -a_ullr 500000 4000960 501280 4000000 -a_scale 0.5 -a_offset 3 "$SCRATCH/noisy.tif" "$SCRATCH/base.vrt"
    sed -i 's|band="1">|&<Description>VV</Description>|; s|band="2">|&<Description>VH</Description>|' \
        "$SCRATCH/base.vrt"
    translate "$SCRATCH/base.vrt" scene.tif
}

translate() {
    gdal_translate -q "$@"
}

# The samples, as GDAL reads them.
samples() {
    translate -of ENVI -ot CFloat64 -co INTERLEAVE=BSQ "$1" "$SCRATCH/samples.img" && cksum <"$SCRATCH/samples.img"
}

facts() {
    gdalinfo -json -proj4 "$1" | jq -c '[.size, [.geoTransform[]? + 0], .coordinateSystem.proj4,
        [.gcps.gcpList[]? | [.pixel, .line, .x, .y]], [.bands[] | [.type, .description, .noDataValue, .scale, .offset]]]'
}

says() {
    gdalinfo -json "$1" | jq -e "$2"
}

# vrt_of SOURCE [ATTRIBUTES [CHILDREN]]: a VRT of 64x48 floats.
vrt_of() {
    echo "<VRTDataset rasterXSize='64' rasterYSize='48'><VRTRasterBand dataType='Float32' band='1' ${2-}>${3-}
        <SimpleSource><SourceFilename relativeToVRT='1'>$1</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
}

raw_vrt_of() {
    echo "<VRTDataset rasterXSize='64' rasterYSize='48'><VRTRasterBand dataType='Float32' subClass='VRTRawRasterBand'>
        <SourceFilename>$1</SourceFilename></VRTRasterBand></VRTDataset>"
}

without_module() {
    mkdir -p "$SCRATCH/alone/bin"
    cp -u "$BUILD/bin/bm3d-denoise" "$SCRATCH/alone/bin"
    PATH=$SCRATCH/alone/bin:$PATH "$@"
}

@test "each format gives what the same scene gives as a GeoTIFF" {
    translate -of ENVI scene.tif bsq.img
    translate -of ENVI -co INTERLEAVE=BIL -co SUFFIX=ADD scene.tif bil.dat
    translate -of ENVI -co INTERLEAVE=BIP scene.tif bip
    translate -of ISCE scene.tif isce.amp
    translate -of ROI_PAC scene.tif roipac.unw
    translate bsq.img nested.vrt
    translate nested.vrt outer.vrt
    gdalwarp -q -of VRT scene.tif warped.vrt
    translate -b 1 scene.tif classic.nc
    translate -b 2 -co FORMAT=NC4 -co COMPRESS=DEFLATE scene.tif packed.nc
    for input in bsq.img bil.dat bip isce.amp roipac.unw outer.vrt warped.vrt classic.nc packed.nc; do
        translate "$input" same.tif
        is_silent denoise -f "$input" -o out.tif
        denoise -f same.tif -o wanted.tif
        same_by samples out.tif wanted.tif
        same_by facts out.tif "$input"
    done
}

@test "every sample type, interleave and size is written as ENVI and ISCE, and read again" {
    RANDOM=5
    set -- Byte Int16 Float32 Float64
    for name in a.img b.bil c.bip d.amp e.unw f.isce; do
        translate -ot "$1" -a_nodata 0 -srcwin 0 0 $((17 + RANDOM % 47)) $((17 + RANDOM % 31)) scene.tif in.tif
        set -- "${@:2}" "$1"
        denoise -f in.tif -o wanted.tif
        is_silent denoise in.tif -o "$name"
        same_by samples "$name" wanted.tif
        same_by facts "$name" wanted.tif
        [ ! -e "$name.vrt" ] || same_by samples "$name.vrt" wanted.tif
        denoise -f "$name" -o again.tif
        denoise -f wanted.tif -o twice.tif
        same_by samples again.tif twice.tif
    done
    says a.img '.driverShortName == "ENVI"'
    says d.amp '.driverShortName == "ISCE"'
    grep -q 'interleave = bil' b.hdr
    grep -q BIL e.unw.xml
    [ -e e.unw.vrt ]
    holds_only "$TMPDIR"
}

@test "the other filters read them too, and sr-upscale updates the grid and the control points" {
    translate -of ENVI scene.tif grid.img
    translate -gcp 0 0 10 50 -gcp 64 0 11 50 -gcp 32 48 10.5 49 -a_srs EPSG:4326 scene.tif points.vrt
    for output in out.tif out.img; do
        quick sr-upscale -f grid.img -o $output
        says $output '.size == [128, 96] and .geoTransform == [500000, 10, 0, 4000960, 0, -10] and
            (.bands[1] | .description == "VH" and .scale == 0.5 and .offset == 3 and .noDataValue == -9)'
        quick sr-upscale -f points.vrt -o $output
        says $output '.gcps.gcpList[2] | .pixel == 64 and .line == 96 and .x == 10.5'
    done
    translate -ot CFloat32 -b 1 -a_scale 1 -a_offset 0 scene.tif complex.tif
    translate -of ISCE complex.tif complex.slc
    nlsar-filter -q --preset fast complex.tif -o wanted.tif
    nlsar-filter -q --preset fast complex.slc -o filtered.img
    same_by samples filtered.img wanted.tif
    same_by facts filtered.img wanted.tif
}

@test "the extensions of ISCE and ROI_PAC say what the bands hold" {
    make-radar 96 96 ifg.tif ifg left=128 named=0
    make-radar 96 96 amplitude.tif Amplitude_VV looks=4 named=0
    translate -scale 0 1 0.8 0.8 amplitude.tif coherence.tif
    translate -b 1 -b 1 -scale_2 0 1 0.8 0.8 amplitude.tif both.tif
    translate -of ROI_PAC ifg.tif topo.int
    translate -of ISCE both.tif topo.cor
    is_silent nlsar-filter --preset fast --looks 4 topo.int --coherence topo.cor -o out.int --coherence-out out.cor
    says out.cor '.driverShortName == "ISCE" and .bands[0].description == "coherence"'
    nlsar-filter --preset fast --looks 4 --input interferogram ifg.tif --coherence coherence.tif -o wanted.tif
    same_by samples out.int wanted.tif
}

@test "a container lists its datasets, which are then read by those names" {
    translate -co FORMAT=NC4 scene.tif two.nc
    run denoise two.nc -o out.tif
    [[ $status == 1 && ${lines[0]} == *"holds several datasets"* && ${#lines[@]} == 3 ]]
    [ "${lines[2]}" = 'NETCDF:"two.nc":Band2  [48x64]' ]
    for name in 'NETCDF:"two.nc":Band2' 'HDF5:"two.nc"://Band1'; do
        denoise "$name" -O out
        translate "$name" same.tif
        denoise -f same.tif -o wanted.tif
        same_by samples "out/two_Band${name: -1}.tif" wanted.tif
    done
    fails_with 1 "name the file alone" denoise 'NETCDF:"two.nc":Band3' -o out.tif
    ln two.nc link
    fails_with 1 "also an input" denoise -f 'NETCDF:"two.nc":Band1' -o link
}

@test "an HDF5 dataset has its scale and offset" {
    translate -b 1 -ot Int16 -co FORMAT=NC4 scene.tif packed.nc
    denoise 'HDF5:"packed.nc"://Band1' -o out.tif
    says out.tif '.bands[0] | .scale == 0.5 and .offset == 3 and .noDataValue == -9'
}

@test "a folder's images are found, and its headers are not taken for any" {
    mkdir in
    translate -of ENVI scene.tif in/a.img
    translate -of ENVI scene.tif in/b
    denoise scene.tif -o in/c.amp
    translate -of ROI_PAC scene.tif in/d.unw
    translate -b 1 scene.tif in/e.nc
    translate scene.tif in/f.vrt
    echo notes >in/a.txt
    rm in/*.aux.xml
    fails_with 0 "in/a.txt: skipped" denoise in -O out
    holds_only out a.tif b.tif c.amp.tif d.unw.tif e.tif f.tif
    denoise in/a.img in/e.nc --format envi -O envi
    holds_only envi a.hdr a.img a.img.aux.xml e.hdr e.img e.img.aux.xml
    fails_with 1 "it is a header" denoise in/a.hdr -o out.tif
}

@test "a series of ENVI files gives what one of TIFFs gives" {
    mkdir envi tiff
    for i in 1 2 3; do
        translate -b 1 -srcwin $i 0 48 48 scene.tif tiff/t$i.tif
        translate -of ENVI tiff/t$i.tif envi/t$i.img
    done
    denoise -q --series envi --format isce -O from-envi
    denoise --series tiff -O from-tiff
    same_by samples from-envi/t2.isce from-tiff/t2.tif
    same_by facts from-envi/t3.isce tiff/t3.tif
}

@test "a mask behind a VRT reaches the GeoTIFF" {
    translate -b 1 -scale 100 101 0 255 -ot Byte -a_nodata none scene.tif holes.tif
    translate -b 1 -mask 1 holes.tif masked.vrt
    denoise masked.vrt -o out.tif
    translate -b mask -scale 0 1 -ot Byte masked.vrt wanted.tif
    translate -b mask -scale 0 1 -ot Byte out.tif got.tif
    same_by samples got.tif wanted.tif
    fails_with 1 "cannot hold the input's mask" denoise masked.vrt -o out.img
}

@test "a truncated file is an error, behind a VRT too" {
    translate -of ENVI scene.tif a.img
    translate -of ISCE scene.tif b.amp
    translate -of ROI_PAC scene.tif c.unw
    translate -b 1 scene.tif d.nc
    translate -b 1 -co FORMAT=NC4 scene.tif e.nc
    translate a.img f.vrt
    head -c $((64 * 48 * 4)) a.img >bare
    raw_vrt_of bare >g.vrt
    translate scene.tif h.vrt
    denoise g.vrt -o whole.tif
    truncate -s -1 a.img b.amp c.unw d.nc e.nc bare
    truncate -s -999 scene.tif
    for input in a.img b.amp c.unw d.nc f.vrt g.vrt; do
        fails_with 1 "is truncated" denoise $input -o out.tif
    done
    fails_with 1 e.nc denoise e.nc -o out.tif
    fails_with 1 h.vrt denoise h.vrt -o out.tif
    rm bare
    fails_with 1 "No such file" denoise g.vrt -o out.tif
    [ ! -e out.tif ]
}

@test "headers and the files behind a VRT are never overwritten" {
    translate -of ENVI scene.tif a.dat
    translate scene.tif inner.vrt
    translate inner.vrt outer.vrt
    translate a.dat raw.vrt
    cp inner.vrt scene.vrt
    cksum ./* >"$SCRATCH/before"
    fails_with 1 "scene.tif: is also an input" denoise -f outer.vrt -o scene.tif
    fails_with 1 "scene.tif: is also an input" denoise -f scene.vrt -O .
    fails_with 1 "a.hdr: is also an input" denoise -f a.dat -o a.img
    fails_with 1 "a.hdr: is also an input" denoise -f raw.vrt -o a.bil
    cksum ./* | diff - "$SCRATCH/before"
}

# online COMMAND...: runs it after @URL@ in the files of in/ has become a listener's address.
online() {
    # shellcheck disable=SC2016 # for the inner shell
    with-listener sh -c 'for file in in/*; do sed "s|@URL@|$URL|" "$file" >"${file#in/}"; done; exec "$@"' - "$@"
}

@test "no input makes a tool use the network" {
    mkdir in
    vrt_of /vsicurl/@URL@/a.tif >in/curl.vrt
    vrt_of @URL@/a.tif >in/plain.vrt
    vrt_of 'NETCDF:"@URL@/a.nc":band' >in/dap.vrt
    vrt_of curl.vrt >in/nested.vrt
    raw_vrt_of /vsicurl/@URL@/a >in/raw.vrt
    vrt_of scene.tif | sed 's|<VRTRasterBand|<SRS>@URL@/crs</SRS>&|' >in/crs.vrt
    vrt_of scene.tif | sed 's|<SimpleSource>.*</SimpleSource>|<SimpleSource sourcefilename="@URL@/a"/>|' >in/attribute.vrt
    translate -of ENVI scene.tif masked.img
    cp in/curl.vrt in/masked.img.msk
    run online gdalinfo -checksum nested.vrt
    [ "$status" = 97 ]
    for input in {curl,plain,dap,nested,raw,crs,attribute}.vrt masked.img; do
        fails_with 1 "only plain local files" online bm3d-denoise "$input" -o out.tif
    done

    # GDAL tries this name by itself, and only the kernel stops it.
    translate -of ENVI scene.tif overviews.img
    echo '<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">/vsicurl/@URL@/a.tif</MDI></Metadata>
        </PAMDataset>' >in/overviews.img.aux.xml
    run online gdalinfo overviews.img
    [ "$status" = 97 ]
    is_silent online bm3d-denoise --sigma 10 --preset fast overviews.img -o out.tif
}

@test "a VRT may not run code, name itself or bring in another format" {
    vrt_of scene.tif "subClass='VRTDerivedRasterBand'" "<PixelFunctionType>f</PixelFunctionType>
        <PixelFunctionLanguage>Python</PixelFunctionLanguage>
        <PixelFunctionCode>def f(*a, **k): open('ran', 'w')</PixelFunctionCode>" >code.vrt
    vrt_of code.vrt >nested.vrt
    for input in code.vrt nested.vrt; do
        GDAL_VRT_ENABLE_PYTHON=YES fails_with 1 "Python pixel function" denoise $input -o out.tif
    done
    [ ! -e ran ]
    vrt_of scene.tif "subClass='VRTDerivedRasterBand'" "<PixelFunctionType>sqrt</PixelFunctionType>" >builtin.vrt
    denoise builtin.vrt -o builtin.tif

    vrt_of ./loop.vrt >loop.vrt
    fails_with 1 "name each other" denoise loop.vrt -o out.tif
    mkfifo pipe
    vrt_of pipe >pipe.vrt
    fails_with 1 "not a regular file" denoise pipe.vrt -o out.tif
    translate -of HFA scene.tif erdas.img
    vrt_of erdas.img >erdas.vrt
    fails_with 1 "not a TIFF" denoise erdas.img -o out.tif
    fails_with 1 "no format that is read" denoise erdas.vrt -o out.tif
}

@test "what an output cannot hold is refused or named, and band names cannot add to a header" {
    translate -ot UInt16 -a_nodata none scene.tif short.tif
    fails_with 1 "ISCE has no u16 samples" denoise short.tif -o out.amp
    fails_with 1 "needs a header" denoise "$SCRATCH/noisy.tif" --format envi
    fails_with 1 "leave out --compress" denoise scene.tif --compress zstd -o out.img
    fails_with 2 "cannot write .nc files" denoise scene.tif -o out.nc
    vrt_of scene.tif | sed 's|<VRTRasterBand|<GeoTransform>100,8,6,900,6,-8</GeoTransform>&|' >turned.vrt
    denoise turned.vrt -o turned.img
    sed 's/900,6/900,0/' turned.vrt >sheared.vrt
    fails_with 1 "sheared" denoise sheared.vrt -o out.img
    translate -a_srs '+proj=ob_tran +o_proj=longlat +o_lat_p=40 +R=6371000' scene.tif pole.vrt
    fails_with 0 "cannot hold its coordinate system" denoise pole.vrt -o pole.tif
    vrt_of scene.tif "" "<Description>a}
header offset = 4</Description>" >named.vrt
    denoise named.vrt -o out.img
    [ "$(grep -c '^header offset' out.hdr)" = 1 ]
    mv out.hdr out.img.hdr
    quick sr-upscale -f scene.tif -o out.img
    says out.img '.size == [128, 96]'
}

@test "a cloud-optimised input gives a cloud-optimised output with fresh overviews" {
    translate -of COG -co BLOCKSIZE=32 -co COMPRESS=ZSTD -co PREDICTOR=YES scene.tif cog.tif
    quick sr-upscale scene.tif -o plain.tif
    is_silent quick sr-upscale cog.tif -o out.tif
    says out.tif '(.metadata.IMAGE_STRUCTURE | .LAYOUT == "COG" and .COMPRESSION == "ZSTD" and .PREDICTOR == "3") and
        (.bands[0] | .block == [32, 32] and [.overviews[].size[0]] == [64, 32])'
    same_by samples out.tif plain.tif
    same_by facts out.tif plain.tif
    translate -ovr 0 out.tif overview.tif
    translate -r average -outsize 50% 50% plain.tif mean.tif
    at_least "$(psnr overview.tif mean.tif)" 100
    quick sr-upscale --memory 64M <cog.tif | cmp - out.tif
    holds_only "$TMPDIR"

    translate -co TILED=YES -co BLOCKXSIZE=32 -co BLOCKYSIZE=32 scene.tif tiled.tif
    gdaladdo -q tiled.tif 2
    denoise tiled.tif -o tiled-out.tif
    says tiled-out.tif '.metadata.IMAGE_STRUCTURE.LAYOUT == null'
    # Other writers do not announce the layout.
    LC_ALL=C sed 's/LAYOUT=IFDS/LAYOUT=????/' cog.tif >unannounced.tif
    denoise unannounced.tif -o announced.tif
    says announced.tif '.metadata.IMAGE_STRUCTURE.LAYOUT == "COG"'
}

@test "without the module a message says what to install, and a TIFF never loads it" {
    translate -of ENVI scene.tif scene.img
    translate -of COG scene.tif cog.tif
    fails_with 1 "install GDAL" without_module denoise scene.img -o out.tif
    fails_with 1 "install GDAL" without_module denoise scene.tif -o out.img
    fails_with 0 "written as plain GeoTIFF" without_module denoise cog.tif -o out.tif
    same_by facts out.tif scene.tif
    LD_DEBUG=files LD_DEBUG_OUTPUT=$SCRATCH/loaded denoise scene.tif -o alone.tif
    grep -q libtiff "$SCRATCH"/loaded.*
    run grep libgdal "$SCRATCH"/loaded.*
    [ "$status" = 1 ]
    # GDAL registers tags with the libtiff that both share.
    cp scene.img first.img && cp scene.hdr first.hdr
    denoise first.img scene.tif -O together
    cmp together/scene.tif alone.tif
}
