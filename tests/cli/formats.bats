#!/usr/bin/env bats
# The reader and the writer on files from other programs, and other programs on what we write.

load helpers

FORMATS=$DATA/formats
USERS=$FORMATS/users

samples_of() {
    recode "$@" | sha256sum | cut -d' ' -f1
}

# Opens each file in ImageJ, and compares the samples with ours.
imagej_agrees() {
    local jar=/usr/share/java/ij.jar file
    [ -f "$jar" ] || skip "ImageJ is not installed"
    java -Djava.awt.headless=true -Duser.home="$PWD" -cp "$jar" \
        "$BATS_TEST_DIRNAME/ImagejDump.java" "$@" >imagej.txt
    cat imagej.txt
    for file; do
        recode "$file" | cmp - "$file.raw"
    done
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
        diff <(gdal_view "$file") <(gdal_view copy.tif)
        if grep -q STATISTICS copy.tif; then false; fi
    done
    gdal_translate -q -b mask "$file" want.tif
    gdal_translate -q -b mask copy.tif got.tif
    [ "$(samples_of want.tif)" = "$(samples_of got.tif)" ]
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
    cmp <(recode a.png) <(recode "$white" | LC_ALL=C tr '\0\377' '\377\0')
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
    [ "$(samples_of - < <(cat noisy.tif))" = "$(samples_of noisy.tif)" ]
    [ "$(samples_of <(cat noisy.tif))" = "$(samples_of - <noisy.tif)" ]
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
