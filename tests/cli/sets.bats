#!/usr/bin/env bats
# Sets of OME-TIFF files, and the other descriptions that place a microscope's channels.

load helpers

CHANNELS='<Channel ID="a" Name="GFP"/><Channel ID="b" Name="RFP"/>'

# image NUMBER ORDER: that position has 2 channels and 3 frames, in a file of its own.
image() {
    printf '<Image ID="Image:%s"><Pixels DimensionOrder="%s" Type="uint16" SizeX="64" SizeY="48" ' "$1" "$2"
    printf 'SizeC="2" SizeZ="1" SizeT="3" PhysicalSizeX="0.%s">%s' "$(($1 + 4))" "$CHANNELS"
    printf '<TiffData IFD="0" PlaneCount="6"><UUID FileName="p%s.ome.tif">urn:uuid:%s</UUID></TiffData>' "$1" "$1"
    printf '</Pixels></Image>'
}

# refer NUMBER FILE: that position's XML only names the file that describes it.
refer() {
    tiffset -s 270 "<OME UUID=\"urn:uuid:$1\"><BinaryOnly MetadataFile=\"$2\" UUID=\"urn:uuid:0\"/></OME>" "set/p$1.ome.tif"
}

prepare() {
    need_program tiffset
    mkdir set
    make-sample camera 64 48 6 "$SCRATCH/clean.tif" stack.tif
    cp stack.tif set/p0.ome.tif
    cp stack.tif set/p1.ome.tif
    XML="<OME UUID=\"urn:uuid:0\">$(image 0 XYCZT)$(image 1 XYTCZ)<StructuredAnnotations>Monday</StructuredAnnotations></OME>"
    tiffset -s 270 "$XML" set/p0.ome.tif
    refer 1 p0.ome.tif
}

# places FILE: the series, channel, slice and time of each page, as four digits.
places() {
    recode -p "$1" | sed 's/.* series=//; s/ [czt]=//g; s/ .*//' | xargs
}

xml_of() {
    grep -ao '<OME.*</OME>' "$1" | tail -n 1
}

uuid_of() {
    xml_of "$1" | sed -E 's/^<OME UUID="([^"]*)".*/\1/'
}

is_set() {
    local master=$1/p0.ome.tif other=$1/p1.ome.tif
    [ "$(places "$master")" = "0000 0100 0001 0101 0002 0102" ]
    [ "$(places "$other" 2>&1)" = "1000 1001 1002 1100 1101 1102" ]
    [[ $(uuid_of "$master") != urn:uuid:0 && $(uuid_of "$master") != "$(uuid_of "$other")" ]]
    [[ $(xml_of "$other") == *"<BinaryOnly MetadataFile=\"p0.ome.tif\" UUID=\"$(uuid_of "$master")\"/>"* ]]
    [[ $(xml_of "$master") == *"p0.ome.tif\">$(uuid_of "$master")<"*"p1.ome.tif\">$(uuid_of "$other")<"*Monday* ]]
}

@test "a file takes its places from a sibling or a companion, by its UUID or else its name" {
    wanted="1000 1001 1002 1100 1101 1102"
    cp set/p1.ome.tif set/renamed.tif
    [ "$(places set/renamed.tif 2>&1)" = "$wanted" ]
    [ "$(bm3d-denoise -q --estimate set/p1.ome.tif | jq '.channels | length')" = 2 ]
    echo "$XML" >set/all.companion.ome
    tiffset -s 270 '<OME><BinaryOnly MetadataFile="D:\day\all.companion.ome"/></OME>' set/p1.ome.tif
    [ "$(places set/p1.ome.tif 2>&1)" = "$wanted" ]
}

@test "a sibling that is absent, damaged or about other files gives a warning" {
    echo '<OME><Image>' >set/damaged.ome
    echo "${XML//1/7}" >set/other.ome
    mkfifo set/pipe.ome
    for name in absent.ome damaged.ome other.ome pipe.ome p1.ome.tif; do
        refer 1 $name
        fails_with 0 "plain stack" denoise set/p1.ome.tif -f -o out.tif
    done
}

@test "under -O the outputs of every filter form a set again, whichever shard makes each" {
    for tool in bm3d-denoise nlsar-filter; do
        quick "$tool" set -O "$tool"
        is_set "$tool"
    done
    for shard in 0 1 2; do denoise set/* -O shards --shard $shard/3; done
    diff -r bm3d-denoise shards
    denoise --series set -O series
    is_set series
    quick sr-upscale --scale 2 --type f32 set -O large
    is_set large
    [[ $(xml_of large/p0.ome.tif) == *'Type="float" SizeX="128"'*'X="0.2"'*'Type="float" SizeX="128"'*'X="0.25"'* ]]
}

@test "what a companion file held goes into the first output" {
    echo "$XML" >set/all.companion.ome
    refer 0 all.companion.ome
    refer 1 all.companion.ome
    is_silent denoise set -O out
    holds_only out p0.ome.tif p1.ome.tif
    is_set out
}

@test "a file that is filtered without the rest of its set describes itself" {
    denoise set/p1.ome.tif -O one
    denoise set/p0.ome.tif -O one
    [ "$(places one/p1.ome.tif 2>&1)" = "0000 0001 0002 0100 0101 0102" ]
    [[ $(xml_of one/p1.ome.tif) == *'PhysicalSizeX="0.5"'*GFP*RFP*Monday* ]]
    [[ $(xml_of one/p1.ome.tif) != *p0.ome* && $(xml_of one/p0.ome.tif) != *p1.ome* ]]
}

@test "without its sibling, a file is placed by its second description and that one's order" {
    tiffset -s 270 $'ImageJ=1.53c\nchannels=2\nslices=3\norder=zct\n' stack.tif
    recode stack.tif two.ome.tif
    # The same number of bytes, so that both descriptions stay where they are.
    length=$(xml_of two.ome.tif | tr -d '\n' | wc -c)
    stub=$(printf '<OME><BinaryOnly MetadataFile="x"/>%*s</OME>' $((length - 41)) '')
    LC_ALL=C sed -i "s|<OME.*</OME>|$stub|" two.ome.tif
    [ "$(places two.ome.tif)" = "0000 0010 0020 0100 0110 0120" ]
    fails_with 0 "placed by its ImageJ description" denoise two.ome.tif -o out.ome.tif
    [ "$(places out.ome.tif 2>&1)" = "0000 0010 0020 0100 0110 0120" ]
}

@test "a Micro-Manager file keeps its summary and comments, and loses its index map" {
    need_data
    words() { od -An -tu4 -j"$2" -N"$3" "$1" | xargs; }
    # block FILE PAIR: the block to which that pair of words in the header leads.
    block() {
        local at=32
        [ "$2" = 32 ] || at=$(words "$1" $(($2 + 4)) 4)
        od -An -c -j"$at" -N$(($(words "$1" $((at + 4)) 4) + 8)) "$1"
    }
    original=$DATA/microscopy/mm_zyla.ome.tif
    denoise "$original" -o out.ome.tif
    [ "$(words out.ome.tif 8 8)" = "0 0" ]
    for pair in 16 24 32; do
        in_pair() { block "$1" "$pair"; }
        same_by in_pair "$original" out.ome.tif
    done
    imagej_agrees out.ome.tif
}
