#!/usr/bin/env bats
# -l shows an archive's axes and pixel size, and --pages keeps them.

load ../helpers
load b3d

IMAGEJ=$'ImageJ=1.54\nimages=12\nchannels=2\nslices=3\nframes=2\nunit=micron\nspacing=0.5\nfinterval=3\n'

prepare() {
    need_program tiffset
}

# describe FILE TEXT: tiffset moves the first directory to the end of the file.
describe() {
    tiffset -s 270 "$2" "$1" && tiffset -s 282 8 "$1" && tiffset -s 283 4 "$1"
}

# pixels ATTRIBUTES DIRECTORY COUNT: an Image of OME-XML.
pixels() {
    echo "<Image><Pixels $1><TiffData IFD=\"$2\" PlaneCount=\"$3\"/></Pixels></Image>"
}

# shapes_are ARCHIVE LINE...
shapes_are() {
    b3d-compress -l "$1" | sed -nE 's/^  (shape|pixel) +//p' | diff - <(printf '%s\n' "${@:2}")
}

# pages_are ARCHIVE RANGE OUTPUT LINE...
pages_are() {
    b3d-compress -df --pages "$2" "$1" -o "$3" && b3d-compress -f "$3" && shapes_are "$3.b3d" "${@:4}"
}

@test "an ImageJ hyperstack, in an archive of any kind" {
    b3d-sample camera u16 60 40 1 12 plain.tif be
    b3d-sample camera u16 60 40 1 12 packed.tif lzw
    describe plain.tif "$IMAGEJ"
    describe packed.tif "$IMAGEJ"
    b3d-compress plain.tif -o exact.b3d
    b3d-compress packed.tif -o stored.b3d
    b3d-compress --recode packed.tif -o recoded.b3d
    lossy plain.tif -o lossy.b3d
    steps="X 0.125 µm, Y 0.25 µm, Z 0.5 µm, T 3 s"
    for archive in {exact,stored,recoded,lossy}.b3d; do
        shapes_are "$archive" "2 T x 3 Z x 2 C of 60x40, u16, in pages 0-11" "$steps"
        pages_are "$archive" 8-11 "$archive.tif" "2 Z x 2 C of 60x40, u16, in pages 0-3" "$steps"
    done
    pages_are exact.b3d 6-11 some.ome.tif "3 Z x 2 C of 60x40, u16, in pages 0-5" "$steps"
    pages_are exact.b3d 1-4 ragged.tif "4 pages of 60x40, 1 channel, u16" "$steps"
    imagej_agrees exact.b3d.tif ragged.tif
    grep "exact.b3d.tif c=2 z=2 t=1 0.125" imagej.txt
}

@test "each Image of OME-XML has its own axes and pixel size" {
    b3d-sample camera u16 60 40 1 9 in.tif
    describe in.tif "<OME>
        $(pixels 'DimensionOrder="XYZCT" SizeZ="3" SizeC="2" PhysicalSizeX="0.1" PhysicalSizeY="0.1"' 0 6)
        $(pixels 'SizeZ="3" PhysicalSizeX="65" PhysicalSizeXUnit="nm" PhysicalSizeY="65"
            PhysicalSizeYUnit="nm" PhysicalSizeZ="0.2" TimeIncrement="7" TimeIncrementUnit="µs"' 6 3)</OME>"
    b3d-compress in.tif
    first=("2 C x 3 Z of 60x40, u16, in pages 0-5" "X 0.1 µm, Y 0.1 µm")
    steps="X 65 nm, Y 65 nm, Z 0.2 µm, T 7 µs"
    shapes_are in.tif.b3d "${first[@]}" "3 Z of 60x40, u16, in pages 6-8" "$steps"
    pages_are in.tif.b3d 7-8 second.tif "2 Z of 60x40, u16, in pages 0-1" "$steps"
    pages_are in.tif.b3d 0-5 first.ome.tif "${first[@]}"
}

@test "a pipe gives the same, and damage to the first directory costs only the calibration" {
    b3d-sample camera u16 1100 1000 1 6 in.tif
    describe in.tif $'ImageJ=1.54\nimages=6\nslices=6\nunit=nm\nspacing=9\n'
    b3d-compress in.tif
    pages_are in.tif.b3d 3 page.tif "1 page of 1100x1000, 1 channel, u16" "X 0.125 nm, Y 0.25 nm, Z 9 nm"
    dd if=in.tif.b3d status=none | b3d-compress -d --pages 3 | cmp - page.tif
    dd if=in.tif.b3d status=none | shapes_are - "6 Z of 1100x1000, u16, in pages 0-5" "X 0.125 nm, Y 0.25 nm, Z 9 nm"
    flip in.tif.b3d $(($(wc -c <in.tif.b3d) - 9999))
    fails_with 0 "pixel size cannot be read" b3d-compress -df --pages 3 in.tif.b3d -o page.tif
    holds_pages page.tif in.tif 3 3
}
