#!/usr/bin/env bats
# fractal-encode on images and stacks.

bats_require_minimum_version 1.5.0
load ../helpers
load fractal

@test "an image is named like zstd's, and never decodes onto its original" {
    frac-sample 80 60 1 3 photo.png
    cp photo.png bare
    fractal-encode photo.png bare
    fractal-encode -d photo.png.frac bare.frac
    fractal-encode -d --format tiff photo.png.frac
    holds_only . bare bare.frac bare.lossy.png photo.lossy.png photo.lossy.tif photo.png photo.png.frac
    [ "$(psnr photo.lossy.png photo.lossy.tif)" = inf ]
    fractal-encode <photo.png | cmp - photo.png.frac
    fractal-encode -dc photo.png.frac | cmp - photo.lossy.png
    fractal-encode -t photo.png.frac
    [[ $(fractal-encode -l photo.png.frac) == *"from PNG, 1 page of 80x60x3 RGB, $(wc -c <photo.png.frac) bytes"* ]]
}

@test "every size and preset decodes as the manual says, with the PSNR that --stats gave" {
    for sample in "1 1 1 1 default" "3 70 1 3 best" "33 5 2 1 fast" "7 7 1 1 paper" "101 67 1 3 paper" \
        "130 99 1 1 best" "65 64 2 3 default" "1061 35 1 3 fast" "9 1100 1 1 default"; do
        read -r width height pages channels preset <<<"$sample"
        frac-sample "$width" "$height" "$pages" "$channels" in.tif
        said=$(field '.psnr // 999' --preset "$preset" in.tif)
        decodes_as_the_manual_says in.tif.frac
        measured=$(psnr in.tif "$SCRATCH/decoded")
        near "${measured/inf/999}" "$said" 0.006
        at_least "$measured" 24
    done
}

@test "--bpp and --psnr land in their ranges, for one tile and for many" {
    frac-sample 200 150 1 3 one.png
    frac-sample 64 48 40 1 many.tif
    for input in one.png many.tif; do
        for bpp in 0.4 1 3; do
            holds ".target_met and 8 * .bytes_out / .pixels / $bpp <= 1 and .bpp / $bpp >= 0.97" --bpp $bpp $input
        done
        for db in 28 37 46; do
            holds ".target_met and .psnr >= $db and .psnr <= $db + 0.2" --psnr $db $input
        done
        fractal-encode -d $input.frac -o "back.$input"
        near "$(psnr $input "back.$input")" 46.1 0.105
    done
}

@test "a target out of reach gives the nearest result, and says so" {
    frac-sample 40 40 1 3 in.png
    fails_with 0 "--bpp 0.01 cannot be reached; the nearest is" fractal-encode --bpp 0.01 in.png
    [ "$(wc -c <in.png.frac)" -le "$(field .bytes_out --quality 0 in.png)" ]
    fails_with 0 "--psnr 90 cannot be reached" fractal-encode -f --psnr 90 in.png
    holds '.target_met == false and .psnr > 50' --psnr 90 in.png
}

@test "alpha is kept exactly" {
    for channels in 2 4; do
        frac-sample 70 50 1 $channels in.png
        fractal-encode -f --quality 20 in.png
        decodes_as_the_manual_says in.png.frac
        alpha() { recode "$1" | od -An -v -tu1 -w$channels | awk '{ print $NF }'; }
        same_by alpha in.png "$SCRATCH/decoded"
        [ "$(alpha in.png | sort -u | wc -l)" -gt 50 ]
        fractal-encode -df --scale 2 in.png.frac -o large.png
        near "$(alpha large.png | jq -s 'add / length')" "$(alpha in.png | jq -s 'add / length')" 0.5
    done
}

@test "what the format cannot hold is refused with the cause" {
    make-sample camera 32 32 1 clean.tif deep.tif
    recode -f deep.tif float.tif
    fails_with 1 "its samples are f32, and a .frac file holds only u8, u16 and i16" fractal-encode float.tif
    fails_with 1 "a design for samples of 8 bits" fractal-encode --preset paper deep.tif
    b3d-sample camera u8 20 20 6 1 six.tif
    fails_with 1 "it has 6 channels" fractal-encode six.tif
    holds_only . clean.tif deep.tif float.tif six.tif
}

@test "options that contradict each other are wrong usage" {
    fails_with 2 "exclude each other" fractal-encode --bpp 1 --psnr 30 x.png
    fails_with 2 "exclude each other" fractal-encode -d -l x.frac
    fails_with 2 "give them with -d" fractal-encode --scale 2 x.png
    fails_with 2 "give them with -d" fractal-encode --format png x.png
    fails_with 2 "are for encoding" fractal-encode -d --quality 3 x.frac
    fails_with 2 "give it with --preset paper" fractal-encode --prune 0.9 x.png
    fails_with 2 "cannot write .jpg" fractal-encode -d x.frac -o x.jpg
}

@test "--scale draws an edge sharper than the coded size holds, and keeps the picture" {
    # A slanted edge, as the mean over each pixel: at 64 pixels, and at four times that.
    edge() {
        printf 'YUV4MPEG2 W%d H%d F1:1 Cmono\nFRAME\n' "$1" "$1"
        LC_ALL=C awk -v n="$1" 'BEGIN { for (y = 0; y < n; y++) for (x = 0; x < n; x++) {
            d = x + 0.5 - 0.3 * n - 0.4 * (y + 0.5); printf "%c", 40 + 160 * (d < -0.5 ? 0 : d > 0.5 ? 1 : d + 0.5) } }'
    }
    blurred() { od -An -v -tu1 -w1 | awk '$1 > 56 && $1 < 184' | wc -l; }
    edge 64 | fractal-encode --preset best -o edge.frac
    fractal-encode -d edge.frac -o small.png
    fractal-encode -d --scale 4 edge.frac -o large.png
    # Interpolation would leave at least sixteen times as many pixels between the two sides.
    [ "$(recode large.png | blurred)" -lt $((14 * $(recode small.png | blurred))) ]
    edge 256 >wanted.y4m
    fractal-encode -d --scale 4 edge.frac -o got.y4m
    at_least "$(video_psnr wanted.y4m got.y4m)" 35
}

@test "a thumbnail comes from a coarser grid where that is sound, and is near the area means" {
    frac-sample 136 104 1 1 even.png
    frac-sample 91 67 1 3 odd.png
    fractal-encode even.png odd.png
    shrinks even.png.frac 0.5 add_coarse_residual 45
    shrinks even.png.frac 0.25 predict_cells 45
    shrinks even.png.frac 0.7 restore 53
    shrinks odd.png.frac 0.5 restore 50
    shrinks odd.png.frac 0.22 add_coarse_residual 45
    shrinks odd.png.frac 0.06 predict_cells 45
    # With few bits there are large blocks, hardly any residual, and much deblocking.
    fractal-encode -f --quality 25 even.png
    shrinks even.png.frac 0.5 add_coarse_residual 38
    shrinks even.png.frac 0.25 predict_cells 38
}

@test "any --scale gives the size that it says, over tiles too, and the same picture" {
    frac-sample 1100 40 1 3 in.png
    fractal-encode in.png
    mean() { recode "$1" | od -An -v -tu1 -w1 | awk '{ sum += $1 } END { print sum / NR }'; }
    for sizes in "0.01 11 1" "0.3 330 12" "1.5 1650 60"; do
        fractal-encode -df --scale "${sizes%% *}" in.png.frac -o out.png
        [[ $(recode -p out.png) == "${sizes#* } 3 u8"* ]]
        near "$(mean out.png)" "$(mean in.png)" 0.5
    done
}

@test "metadata survive, in every sample file that is not refused" {
    need_data
    fractal-encode -q --preset fast --quality 70 "$DATA/formats" -O codes 2>refusals || true
    run grep -Ev 'holds only u8|holds one type|cannot keep its|channels, and' refusals
    echo "$output"
    for line in "${lines[@]}"; do
        name=${line#fractal-encode: }
        run ! recode "${name%%: *}"
    done
    fractal-encode -qd codes -O back
    [ "$(find back -type f | wc -l)" -gt 50 ]
    while read -r file; do
        original=$DATA/formats/${file/.lossy/}
        [ -e "$original" ] || continue
        case $file in
        *.y4m) same_by head -1 "$original" "back/$file" ;;
        *) same_by recode -p "$original" "back/$file" ;;
        esac
        compared=$((${compared:-0} + 1))
    done < <(find back -type f -printf '%P\n')
    ((compared > 50))
    grep -q gAMA back/png/g04n2c08.lossy.png
    grep -q eXIf back/png/exif2c08.lossy.png
    grep -q pHYs back/png/cdun2c08.lossy.png
    grep -q acsp back/tiff/pillow-hopper.iccprofile.lossy.tif
}

@test "an OME stack keeps its axes, and its pixel size follows --scale" {
    need_program tiffset
    frac-sample 40 30 4 1 in.ome.tif
    tiffset -s ImageDescription '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:1"><Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint8" SizeX="40" SizeY="30" SizeC="2" SizeZ="2" SizeT="1" PhysicalSizeX="0.5"><TiffData/></Pixels></Image></OME>' in.ome.tif
    fractal-encode in.ome.tif
    fractal-encode -d --scale 2 in.ome.tif.frac -o out.ome.tif
    [ "$(recode -p out.ome.tif | tail -1)" = "80 60 1 u8 series=0 c=1 z=1 t=0 microscope" ]
    grep -aq 'PhysicalSizeX="0.25"' out.ome.tif
    grep -aq 'from a lossy code' out.ome.tif
    run ! grep -aq 'urn:uuid:1"' out.ome.tif
}

@test "the quality floors hold, and maps predict part of the picture" {
    need_data
    for floor in 0.25:34.6 0.5:37.6 1:40.6; do
        holds ".target_met and .psnr >= ${floor#*:} and .modes.fractal.area > 0.08" \
            --bpp "${floor%:*}" "$DATA/denoise/set12/08.png" -o out.frac
    done
    jq -e '[.modes[].bits] | add - 1 | fabs < 1e-6' stats.json
    jq -e '.modes | del(.residual) | [.[].area] | add - 1 | fabs < 1e-6' stats.json
}
