#!/usr/bin/env bats
# An output that is named .ome.tif has OME-XML.

load helpers

prepare() {
    need_program tiffdump
    make-sample grey 48 40 4 clean.tif stack.tif
}

# says FILE TEXT...: the file's tags hold each text.
says() {
    local text
    for text in "${@:2}"; do
        grep -aqF -- "$text" "$1" || { echo "$1 lacks $text" && return 1; }
    done
}

@test "every tool that writes a TIFF gives OME-XML to that name" {
    for tool in bm3d-denoise nlsar-filter; do
        quick "$tool" stack.tif -o "$tool.ome.tif"
    done
    quick sr-upscale --scale 2 stack.tif -o large.ome.tif
    quick fractal-encode stack.tif -o stack.frac
    fractal-encode -d stack.frac -o fractal.ome.tif
    b3d-compress stack.tif -o stack.b3d
    b3d-compress -d --pages 1-3 stack.b3d -o pages.ome.tif
    for file in {bm3d-denoise,nlsar-filter,fractal}.ome.tif; do
        says "$file" 'SizeX="48" SizeY="40" SizeC="1" SizeZ="1" SizeT="4"'
    done
    says large.ome.tif 'SizeX="96" SizeY="80"'
    says pages.ome.tif 'Type="uint8"' 'SizeT="3"' 'PlaneCount="3"'
}

@test "only the names of OME-TIFF ask for it, also below a folder" {
    mkdir in
    for name in a.ome.tiff b.OME.BTF c.ome.tf2 d.ome.tf8 home.tif e.ome.x.tif; do
        cp stack.tif "in/$name"
    done
    denoise in -O out
    diff <(grep -rl '<OME ' out | sed 's|.*/||' | sort) <(printf '%s\n' a.ome.tiff b.OME.BTF c.ome.tf2 d.ome.tf8)
}

@test "ImageJ's axes and calibration become OME's, and its description stays" {
    tiffset -s 270 $'ImageJ=1.53t\nimages=4\nchannels=2\nslices=2\nunit=\\u00B5m\nzunit=nm\nspacing=300\nfinterval=2.5\ntunit=min\n' stack.tif
    tiffset -s 282 4 stack.tif
    tiffset -s 283 5 stack.tif
    quick sr-upscale --scale 2 stack.tif -o a.ome.tif
    says a.ome.tif 'DimensionOrder="XYCZT"' 'SizeC="2" SizeZ="2" SizeT="1"' \
        'PhysicalSizeX="0.125" PhysicalSizeXUnit="µm" PhysicalSizeY="0.1"' \
        'PhysicalSizeZ="300" PhysicalSizeZUnit="nm" TimeIncrement="2.5" TimeIncrementUnit="min"'
    tiffdump a.ome.tif | grep -A1 'ImageDescription.*<?xml' | grep 'ImageDescription.*ImageJ='
    axes() { recode -p "$1" | grep -o ' c=.*'; }
    same_by axes stack.tif a.ome.tif
}

@test "other text becomes the Image's description, and only a metric resolution is a scale" {
    tiffset -s 270 $'a<b & \xb5' stack.tif
    tiffset -s 282 20000 stack.tif
    tiffset -s 283 20000 stack.tif
    recode stack.tif inches.ome.tif
    says inches.ome.tif '<Description>a&lt;b &amp; µ</Description>' 'SizeT="4"><Channel'
    tiffset -s 296 3 stack.tif
    recode stack.tif metric.ome.tif
    says metric.ome.tif 'PhysicalSizeX="0.5" PhysicalSizeXUnit="µm"'
}

@test "a colour PNG is one channel of three samples" {
    make-sample colour 48 40 1 clean.png colour.png
    denoise colour.png -o a.ome.tif
    says a.ome.tif 'Interleaved="true"' 'SizeC="3"' 'SamplesPerPixel="3"/><TiffData'
}

@test "a file whose OME-XML is in another file gets its own" {
    tiffset -s 270 '<OME><BinaryOnly MetadataFile="set.companion.ome"/></OME>' stack.tif
    denoise stack.tif -o a.ome.tif
    says a.ome.tif 'SizeT="4"'
    [ "$(grep -ac BinaryOnly a.ome.tif)" = 0 ]
}

@test "a type that OME lacks is refused" {
    need_program gdal_translate
    gdal_translate -q -ot Float32 -co NBITS=16 stack.tif half.tif
    fails_with 1 "OME has no type for f16 samples" denoise half.tif -o a.ome.tif
    [ ! -e a.ome.tif ]
}
