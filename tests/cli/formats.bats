#!/usr/bin/env bats
# The reader and the writer on files from other programs, and other programs on what we write.

load helpers

FORMATS=$DATA/formats
USERS=$FORMATS/users

samples_of() {
    recode "$@" >"$SCRATCH/samples" && sha256sum <"$SCRATCH/samples" | cut -d' ' -f1
}

# What GDAL says of a file, except for names, storage and provenance.
gdal_view() {
    GDAL_PAM_ENABLED=NO gdalinfo -json -checksum "$1" | jq -S '
        del(.description, .files, .stac, .metadata.IMAGE_STRUCTURE, .metadata[""].TIFFTAG_SOFTWARE)
        | .bands |= map({type, checksum, description, noDataValue, colorInterpretation,
                         mask: .mask.flags})'
}

@test "every sample file decodes to the expected samples, and so does its copy" {
    need_data
    local path width height pages channels type hash count=0
    while read -r path width height pages channels type hash _; do
        echo "$path"
        recode -p "$FORMATS/$path" >pages.txt
        [ "$(wc -l <pages.txt)" = "$pages" ]
        [[ $(<pages.txt) == "$width $height $channels $type "* ]]
        # The others without a hash hold JPEG data, which decoders round differently.
        [ "$hash" != - ] || hash=$(samples_of "$FORMATS/${path/basi/basn}")
        [ "$(samples_of "$FORMATS/$path")" = "$hash" ]
        recode "$FORMATS/$path" copy.tif
        [ "$(samples_of copy.tif)" = "$hash" ]
        if [[ $path == *.png ]]; then
            recode "$FORMATS/$path" copy.png
            [ "$(samples_of copy.png)" = "$hash" ]
        fi
        rm copy.*
        count=$((count + 1))
    done < <(tail -n +2 "$FORMATS/expected.tsv")
    ((count > 150))
}

@test "JPEG data decodes as in GDAL, within rounding" {
    need_data
    need_program gdal_translate
    local file
    for file in users/{grey,progressive}.jpg tiff/{libtiff-quad-tile.jpg.tiff,pillow-hopper_jpg.tif}; do
        gdal_translate -q "$FORMATS/$file" reference.tif
        at_least "$(psnr reference.tif "$FORMATS/$file")" 45
    done
}

@test "pages know their axes and what their channels mean" {
    need_data
    [[ $(recode -p "$USERS/imagej_hyperstack_be.tif" | sed -n 10p) == *"c=1 z=1 t=1 microscope" ]]
    [[ $(recode -p "$USERS/ome_2c_3z.ome.tif" | sed -n 5p) == *"c=1 z=1 t=0 microscope" ]]
    [[ $(recode -p "$USERS/thumbnail_first.tif" | tail -1) == *"series=0 c=0 z=0 t=2" ]]
    [[ $(recode -p "$FORMATS/tiff/pillow-multipage.tiff" | tail -1) == *"series=1 c=0 z=0 t=0 rgb" ]]
    [[ $(recode -p "$USERS/sar_iq_two_band.tif") == *"t=0 iq" ]]
    [[ $(recode -p "$USERS/sar_db.tif") == *"nodata=-9999" ]]
    [[ $(recode -p "$USERS/geo_f32_nan.tif") == *"nodata=nan" ]]
    [[ $(recode -p "$USERS/cog_overviews_mask.tif") == *" mask" ]]
    [[ $(recode -p "$USERS/rgba16_hidden_colour.png") == *"alpha=3 rgb" ]]
}

@test "GDAL finds the same georeferencing, bands and mask in a copy, and no statistics" {
    need_data
    need_program gdalinfo
    local file
    for file in "$USERS"/{geo_gcps,geo_f32_nan,sar_db,sar_cint16,sar_iq_two_band,cog_overviews_mask}.tif; do
        recode "$file" copy.tif
        same_by gdal_view "$file" copy.tif
        if grep -q STATISTICS copy.tif; then false; fi
    done
    gdal_translate -q -b mask "$file" want.tif
    gdal_translate -q -b mask copy.tif got.tif
    same_by recode want.tif got.tif
}

@test "Micro-Manager's two descriptions and its JSON survive" {
    need_data
    need_program tiffdump
    recode "$DATA/microscopy/mm_zyla.ome.tif" copy.ome.tif
    tiffdump copy.ome.tif >tags.txt
    grep -A1 'ImageDescription.*<?xml' tags.txt | grep 'ImageDescription.*ImageJ='
    grep 51123 tags.txt
}

@test "profile, resolution and orientation pass between formats" {
    need_data
    need_program tiffinfo
    recode "$USERS/iccp_phys.png" a.tif
    recode a.tif b.png
    recode b.png c.tif
    diff <(tiffinfo a.tif | grep -e ICC -e Resolution) <(tiffinfo c.tif | grep -e ICC -e Resolution)
    tiffinfo c.tif | grep 'ICC Profile'
    tiffinfo c.tif | grep '118.11, 118.11 pixels/cm'
    recode "$USERS/exif_orientation6.jpg" d.png
    recode d.png e.tif
    tiffinfo e.tif | grep 'Orientation: row 0 rhs, col 0 top'
    recode "$FORMATS/png/g04n2c08.png" f.png
    grep -q gAMA f.png
}

@test "PNG refuses what it cannot hold, and shows a min-is-white image as TIFF does" {
    need_data
    fails_with 1 "more than one page" recode "$USERS/imagej_single_ifd.tif" a.png
    fails_with 1 "georeferencing" recode "$USERS/geo_gcps.tif" a.png
    fails_with 1 "other than u8 and u16" recode "$USERS/int16_negative.tif" a.png
    fails_with 1 "CMYK" recode "$FORMATS"/tiff/*-cmyk-*.tiff a.png
    fails_with 1 "premultiplied" recode "$FORMATS/tiff/pillow-tiff_16bit_RGBa.tiff" a.png
    local white=$FORMATS/tiff/libtiff-miniswhite-1c-1b.tiff
    recode "$white" a.png
    recode a.png >samples
    recode "$white" | LC_ALL=C tr '\0\377' '\377\0' | cmp - samples
}

@test "a cut JPEG or ImageJ stack is refused, as is what must be loaded whole and does not fit" {
    need_data
    local file
    for file in grey.jpg progressive.jpg imagej_single_ifd.tif; do
        head -c -3 "$USERS/$file" >short
        fails_with 1 truncated recode short copy.tif
    done
    fails_with 1 "raise --memory" recode -m 6000 "$USERS/progressive.jpg"
    fails_with 1 "raise --memory" recode -m 1000 "$FORMATS/png/basi2c08.png"
}

@test "input may be a pipe, which leaves nothing behind" {
    make-sample camera 40 30 3 clean.tif noisy.tif
    same_by recode - noisy.tif < <(cat noisy.tif)
    recode <(cat noisy.tif) >samples
    recode - <noisy.tif | cmp - samples
    holds_only "$TMPDIR"
    fails_with 1 "standard input: not a TIFF" recode - < <(yes)
    fails_with 1 "empty" recode - </dev/null
    TMPDIR=absent fails_with 1 "set TMPDIR" recode - < <(cat noisy.tif)
}

@test "ImageJ opens the stacks that we write, with the right pixels" {
    need_program tiffset
    make-sample camera 600 500 4 clean.tif noisy.tif
    recode noisy.tif plain.tif
    tiffset -s 270 $'ImageJ=1.53t\nimages=4\nchannels=2\nslices=2\nhyperstack=true\n' noisy.tif
    recode -c none noisy.tif none.tif
    recode -c deflate noisy.tif deflate.tif
    recode -c lzw noisy.tif lzw.tif
    recode -f -c none noisy.tif float.tif
    make-sample colour 600 500 1 clean.tif colour.tif
    tiffcp -p separate colour.tif separate.tif
    recode -c none separate.tif planar.tif
    recode -c lzw separate.tif planar-lzw.tif
    imagej_agrees plain.tif none.tif deflate.tif lzw.tif float.tif planar.tif planar-lzw.tif
    [ "$(grep -c 'c=2 z=2 t=1' imagej.txt)" = 4 ]
}

@test "ImageJ finds its axes, scale and labels in a copy of its own files" {
    need_data
    cp "$USERS/imagej_hyperstack_be.tif" original.tif
    recode original.tif copy.tif
    recode "$USERS/imagej_single_ifd.tif" single.tif
    imagej_agrees original.tif copy.tif single.tif
    grep -x "$(sed -n 's/^original/copy/p' imagej.txt)" imagej.txt
    grep 'copy.tif c=2 z=3 t=2 0.25 [^n]' imagej.txt
    grep 'single.tif c=1 z=1 t=6' imagej.txt
}

@test "an output never takes another format's name" {
    make-sample grey 40 30 1 clean.tif in.tif
    quick b3d-compress in.tif -o in.b3d
    quick fractal-encode in.tif -o in.frac
    local name tool
    for name in x.{h5,CZI,nd2,jpg,n5,mrc,nii.gz,mp4,lsm,svs}; do
        for tool in $TOOLS; do
            fails_with 2 "$name: " quick "$tool" absent.tif -o "$name"
        done
        fails_with 2 "$name: " denoise in.tif --format tiff -o "$name"
        fails_with 2 "$name: " quick nlsar-filter in.tif -o out.tif --enl "$name"
        fails_with 2 "$name: " quick nlsar-filter in.tif -o out.tif --quicklook "$name"
        fails_with 2 "$name: " fractal-encode -d in.frac -o "$name"
        fails_with 2 "$name: " b3d-compress -d --pages 0 in.b3d -o "$name"
    done
    fails_with 2 "cannot write .b3d" denoise in.tif -o x.b3d
    fails_with 2 "end the name in .tif" b3d-compress -d --pages 0 in.b3d -o x.png
    fails_with 2 "end the name in .b3d" b3d-compress in.tif -o x.tif
    fails_with 2 "end the name in .b3d" b3d-compress in.tif -o x.frac
    fails_with 2 "end the name in .frac" fractal-encode in.tif -o x.png
    holds_only . clean.tif in.b3d in.frac in.tif
    b3d-compress -d in.b3d -o in.lsm
    for name in out out.tmp scan.001 x.v2; do
        for tool in $TOOLS; do
            quick "$tool" in.tif -f -o $name
        done
    done
}

@test "under -O, a TIFF with a vendor's extension needs --format" {
    mkdir in
    make-sample grey 40 30 1 in/scan.001 in/x.lsm
    fails_with 1 "in/x.lsm: cannot write .lsm files; give --format" denoise in -O first
    holds_only first scan.001
    denoise in -O second --format tiff
    holds_only second scan.001.tif x.lsm.tif
    quick fractal-encode in/x.lsm
    fails_with 1 "give --format" fractal-encode -d in/x.lsm.frac
}

# with_chunks FILE TYPE:DATA...: the PNG file with more chunks after its header. DATA may hold
# printf's escapes. gzip ends in the CRC-32 that PNG uses.
with_chunks() {
    local chunk bytes
    head -c33 "$1"
    for chunk in "${@:2}"; do
        printf %b "${chunk/:/}" >"$SCRATCH/chunk"
        bytes=$(($(wc -c <"$SCRATCH/chunk") - 4))
        printf %b "$(printf '\\x%02x' 0 0 $((bytes / 256)) $((bytes % 256)))"
        cat "$SCRATCH/chunk"
        printf %b "$(gzip <"$SCRATCH/chunk" | tail -c8 | od -An -N4 -tx1 | awk '{ print "\\x" $4 "\\x" $3 "\\x" $2 "\\x" $1 }')"
    done
    tail -c+34 "$1"
}

@test "PNG's colour chunks survive together, and a TIFF gets the profile and names the rest" {
    need_data
    need_program tiffinfo
    local file
    with_chunks "$USERS/iccp_phys.png" 'cICP:\x09\x10\0\x01' 'sRGB:\0' 'gAMA:\0\x01\x86\xa0' \
        "cHRM:$(printf '\\0\\0ab%.0s' {1..8})" "mDCV:$(printf %024d 0)" cLLI:01234567 >in.png
    denoise in.png -o a.png
    quick sr-upscale in.png -o b.png
    quick fractal-encode -c in.png | fractal-encode -d --scale 2 -o c.png
    for file in a.png b.png c.png; do
        cmp -i33 -n$((16 + 13 + 16 + 44 + 36 + 20)) in.png $file
        [ "$(grep -ao iCCP $file)" = iCCP ]
    done
    fails_with 0 "colour chunks (cICP mDCV cLLI)" denoise in.png -o d.tif
    tiffinfo d.tif | grep 'ICC Profile'
}

@test "a resolution that is only in EXIF survives, and is rescaled there too" {
    need_program exiftool
    need_program ffmpeg
    make-sample colour 40 30 1 clean.tif noisy.tif
    recode clean.tif in.png
    ffmpeg -nostdin -v error -i in.png -vf setsar=1 in.jpg
    local tags=(-q -n -EXIF:{XResolution=300,YResolution=100,Orientation=6,ExifImageWidth=40}) file
    exiftool "${tags[@]}" -ExifByteOrder=II -EXIF:ResolutionUnit=2 -XMP-tiff:XResolution=300 in.png
    exiftool "${tags[@]}" -ExifByteOrder=MM -EXIF:ResolutionUnit=3 -XMP-tiff:XResolution=300 in.jpg
    for file in png:2:23622 jpg:3:60000; do
        IFS=: read -r file unit per_metre <<<"$file"
        quick fractal-encode -f "in.$file" -o in.frac
        for output in tif png; do
            quick sr-upscale -f "in.$file" -o a.$output
            fractal-encode -f -d --scale 2 in.frac -o b.$output
        done
        [ "$(exiftool -T -n -EXIF:{{X,Y}Resolution,ResolutionUnit,Orientation} -XMP:XResolution {a,b}.{tif,png} |
            uniq | xargs)" = "600 200 $unit 6 600" ]
        [ "$(exiftool -T -PixelsPerUnitX -ExifImageWidth {a,b}.png | uniq | xargs)" = "$per_metre 80" ]
    done
}

# indexed FILE BITS NODATA [COLOUR...]: a 32x24 TIFF whose pixels run through 0 to 3, or 0 and 1.
indexed() {
    local palette=
    (($# == 3)) || palette="<ColorTable>$(printf '<Entry %s/>' "${@:4}")</ColorTable>"
    awk -v n=$(($2 == 1 ? 2 : 4)) 'BEGIN { print "ncols 32\nnrows 24\nxllcorner 0\nyllcorner 0\ncellsize 1"
        for (i = 0; i < 768; i++) print (int(i / 3) + int(i / 96)) % n }' >grid.asc
    gdal_translate -q -co NBITS="$2" -co COMPRESS=LZW "<VRTDataset rasterXSize='32' rasterYSize='24'>
        <VRTRasterBand dataType='Byte' band='1'><NoDataValue>$3</NoDataValue>$palette
        ${palette:+<ColorInterp>Palette</ColorInterp>}
        <SimpleSource><SourceFilename>grid.asc</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>" "$1"
}

# gaps_of FILE BAND: where GDAL finds data, at 64x48.
gaps_of() {
    gdal_translate -q -of ENVI -b "mask,$2" -outsize 64 48 "$1" gaps.raw && cksum <gaps.raw
}

# same_gaps FILE BAND: they are those of in.tif.
same_gaps() {
    local wanted
    wanted=$(gaps_of in.tif 1) && [ "$(gaps_of "$@")" = "$wanted" ]
}

@test "nodata marks the same pixels once a palette or packed samples are expanded" {
    need_program gdal_translate
    local colours=('c1="2" c2="9" c3="200"' 'c1="50" c2="60" c3="70"'{,} 'c1="50" c2="255" c3="2"') case output
    for case in 1:1 2:2 2:255 4:1 4:17 4:0 {2,4,8}:2:palette 2:200:palette; do
        echo "$case"
        IFS=: read -r bits nodata palette <<<"$case"
        indexed in.tif "$bits" "$nodata" ${palette:+"${colours[@]}"}
        bm3d-denoise --preset fast --sigma 40 -f in.tif -o a.tif
        quick sr-upscale -f in.tif -o b.tif
        for output in a.tif b.tif; do
            same_gaps $output 1
            [ -z "$palette" ] || same_gaps $output 3
        done
    done
}

@test "the colour of a palette's nodata index does not reach its neighbours" {
    need_program gdal_translate
    indexed in.tif 2 0 'c1="255" c2="255" c3="255"' 'c1="40" c2="40" c3="40"'{,,}
    quick sr-upscale in.tif -o out.tif
    gdalinfo -stats out.tif | grep -c 'Minimum=40.000, Maximum=40.000' | grep -x 3
    fails_with 1 "nodata" fractal-encode in.tif
}

@test "a microscope's gradient palette keeps nodata as a value, and a mask adds to a palette's" {
    need_program gdal_translate
    need_program tiffset
    indexed in.tif 8 2 'c1="0" c2="'{0..255}'" c3="0"'
    [[ $(recode -p in.tif) == *"rgb mask" ]]
    gdal_translate -q --config GDAL_TIFF_INTERNAL_MASK YES -mask 1 in.tif masked.tif
    recode masked.tif copy.tif
    gdal_translate -q -b mask copy.tif mask.tif
    [ "$(recode mask.tif | tr -d '\0' | wc -c)" = "$(grep -cx '[13]' grid.asc)" ]
    tiffset -s 270 $'ImageJ=1.53t\n' in.tif
    denoise in.tif -o out.tif
    [[ $(recode -p out.tif) == "32 24 1 u8 "*"nodata=2 microscope" ]]
    same_gaps out.tif 1
}
