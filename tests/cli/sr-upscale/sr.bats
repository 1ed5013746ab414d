#!/usr/bin/env bats
# sr-upscale on images: its options, its quality on real images, metadata, and its kernels under
# oclgrind.

load ../helpers

USERS=$DATA/formats/users

enlarge() {
    sr-upscale --preset fast "$@"
}

# The width, height, channels and type of each page.
shape() {
    recode -p "$1" | cut -d' ' -f1-4
}

# reaches PRESET SET SCALE FLOOR: the mean reaches the floor, and but for the paper's preset no
# image falls below Lanczos.
reaches() {
    local small truth score
    sr-upscale --preset "$1" --scale "$3" "$DATA/upscale/$2"/*_lr_x"$3".png -f -O out
    for small in "$DATA/upscale/$2"/*_lr_x"$3".png; do
        truth=${small/_lr_/_hr_}
        score=$(luma-psnr "$3" "$truth" "out/${small##*/}")
        [ -e "${small##*/}.tif" ] || resample "$3" "$small" "${small##*/}.tif"
        [ "$1" = paper ] || at_least "$score" "$(luma-psnr "$3" "$truth" "${small##*/}.tif")"
        echo "$score" >>"$1-$2-$3"
    done
    at_least "$(jq -s 'add / length' "$1-$2-$3")" "$4"
}

@test "--scale and --size give the size, for every page" {
    make-sample camera 33 21 2 clean.tif in.tif
    enlarge in.tif -o a.tif --stats 2>stats.json
    enlarge in.tif -o b.tif --scale 1.5
    enlarge in.tif -o c.tif --size 264X21
    [ "$(shape a.tif)" = $'66 42 1 u16\n66 42 1 u16' ]
    [ "$(shape b.tif | uniq), $(shape c.tif | uniq)" = "50 32 1 u16, 264 21 1 u16" ]
    jq -e '.width == 66 and .height == 42 and .pixels == 2 * 33 * 21' stats.json
    enlarge in.tif -o same.tif --scale 1
    [ "$(psnr in.tif same.tif)" = inf ]
}

@test "sizes that cannot be made are refused" {
    make-sample grey 32 32 1 clean.tif in.tif
    fails_with 2 "1 to 8" enlarge --scale 0.5 in.tif -o out.tif
    fails_with 2 "1 to 8" enlarge --scale 9 in.tif -o out.tif
    for size in 64 64x 0x64 64x-64 64x64x3; do
        fails_with 2 "3840x2160" enlarge --size $size in.tif -o out.tif
    done
    fails_with 2 "exclude each other" enlarge --scale 2 --size 64x64 in.tif -o out.tif
    fails_with 1 "cannot become 31x64" enlarge --size 31x64 in.tif -o out.tif
    fails_with 1 "cannot become 64x257" enlarge --size 64x257 in.tif -o out.tif
    fails_with 1 "cannot be written as Y4M" enlarge in.tif -o out.y4m
    holds_only . clean.tif in.tif
}

@test "a wider --radius finds a better match in a repeating pattern" {
    need_data
    for radius in 1 100; do
        enlarge --radius $radius "$DATA/upscale/urban/040_lr_x2.png" -o $radius.tif
        luma-psnr 2 "$DATA/upscale/urban/040_hr_x2.png" $radius.tif >$radius
    done
    at_least "$(cat 100)" "$(jq '. + 1' 1)"
}

@test "a small budget gives the same bytes, and one too small names one that works" {
    make-sample camera 700 400 2 clean.tif in.tif
    enlarge in.tif -o whole.tif
    run enlarge --memory 1M in.tif -o tiled.tif
    [[ $status == 1 && $output == *"give --memory "* ]]
    enlarge --memory "${output##* }" - -o tiled.tif <in.tif
    cmp whole.tif tiled.tif
}

@test "Set5 and the urban images reach their floors" {
    need_data
    while read -r preset two four urban; do
        reaches "$preset" set5 2 "$two"
        reaches "$preset" set5 4 "$four"
        [ -z "$urban" ] || reaches "$preset" urban 2 "$urban"
    done <<<"fast 35.6 29.4 27.3
             default 36.7 30.5 29.6
             best 37.15 30.9 30.5
             paper 34.9 28.0"
}

@test "reducing an enlargement of Set5 gives back the input" {
    need_data
    for scale in 2 4; do
        sr-upscale --scale $scale --type f32 --format tiff "$DATA"/upscale/set5/*_lr_x$scale.png -O out
        for small in "$DATA"/upscale/set5/*_lr_x"$scale".png; do
            resample "$(jq -n 1/$scale)" "out/$(basename "$small" .png).tif" back.tif
            at_least "$(psnr "$small" back.tif)" 45
        done
    done
}

@test "a JPEG file comes out closer to the truth than its decoded pixels do" {
    need_data
    for quality in 60 85; do
        make-jpeg $quality "$DATA/upscale/set5/woman_lr_x2.png" in.jpg
        enlarge -f --scale 1 in.jpg -o decoded.png
        [ "$(psnr in.jpg decoded.png)" = inf ]
        for name in in.jpg decoded.png; do
            enlarge -f $name -o out.tif
            luma-psnr 2 "$DATA/upscale/set5/woman_hr_x2.png" out.tif >$name.score
        done
        at_least "$(cat in.jpg.score)" "$(jq '. + 0.3' decoded.png.score)"
    done
}

@test "so does a TIFF with JPEG compression, in colour or in grey" {
    need_data
    need_program gdal_translate
    cp "$DATA/upscale/set5/woman_hr_x2.png" colour.png
    cp "$DATA/upscale/set5/woman_lr_x2.png" small.png
    gdal_translate -q -b 2 colour.png grey.png
    gdal_translate -q -co COMPRESS=JPEG -co PHOTOMETRIC=YCBCR -co TILED=YES small.png colour.tif
    gdal_translate -q -co COMPRESS=JPEG -b 2 small.png grey.tif
    for name in colour grey; do
        enlarge -f --scale 1 $name.tif -o decoded.png
        enlarge -f $name.tif -o direct.tif
        enlarge -f decoded.png -o indirect.tif
        at_least "$(psnr $name.png direct.tif)" "$(psnr $name.png indirect.tif | jq '. + 0.3')"
    done
}

@test "a JPEG file gives the same bytes in a small budget" {
    make-sample colour 501 403 1 clean.tif in.tif
    make-jpeg 70 clean.tif in.jpg
    enlarge in.jpg -o whole.tif
    enlarge --memory 12M - -o tiled.tif <in.jpg
    cmp whole.tif tiled.tif
}

@test "pixel sizes follow, and profiles stay" {
    need_data
    need_program tiffinfo
    enlarge "$USERS"/{imagej_hyperstack_be.tif,ome_2c_3z.ome.tif,iccp_phys.png} --format tiff -O .
    tiffinfo imagej_hyperstack_be.tif | grep 'Resolution: 8, 8 '
    grep -a 'SizeX="96" SizeY="80" .* PhysicalSizeX="0.125" PhysicalSizeY="0.125" PhysicalSizeZ="1.0"' ome_2c_3z.ome.tif
    tiffinfo iccp_phys.tif | grep 'ICC Profile: <present>, 588 bytes'
    tiffinfo iccp_phys.tif | grep 'Resolution: 236.22, 236.22 pixels/cm'
}

@test "a map keeps its corners and the outline of its data" {
    need_data
    need_program gdalinfo
    local facts='[.cornerCoordinates, .coordinateSystem, .bands[0].noDataValue, .bands[0].mask.flags,
                  .bands[0].metadata[""].STATISTICS_VALID_PERCENT]'
    map_facts() { gdalinfo -json -stats "$1" | jq "$facts"; }
    for name in geo_f32_nan.tif sar_db.tif cog_overviews_mask.tif; do
        cp "$USERS/$name" .
        enlarge --scale 4 $name -o large-$name
        same_by map_facts $name large-$name
    done
}

@test "the smallest images are enlarged, and complex ones are refused" {
    need_data
    enlarge --scale 8 "$USERS"/size_{1x1,3x200}.png -O .
    [ "$(shape size_1x1.png), $(shape size_3x200.png)" = "8 8 3 u8, 24 1600 1 u8" ]
    recode "$USERS/size_1x1.png" >pixel
    recode size_1x1.png | tail -c3 | cmp - pixel
    for name in sar_cint16.tif sar_iq_two_band.tif; do
        fails_with 1 complex enlarge "$USERS/$name" -o out.tif
    done
}

# bats test_tags=oclgrind
@test "the kernels are clean under oclgrind, in both schedules" {
    need_oclgrind
    make-sample grey 10 7 1 clean.tif bytes.tif
    recode -f bytes.tif in.tif
    for schedule in cpu gpu; do
        CLPIX_SCHEDULE=$schedule grind sr-upscale --size 14x10 -f in.tif -o out.tif
    done
}
