#!/usr/bin/env bats
# fractal-encode on samples of 9 to 16 bits.

load ../helpers
load fractal

# samples FILE [TYPE]: one on each line.
samples() {
    if [[ $1 == *.y4m ]]; then ffmpeg -v error -i "$1" -f rawvideo -; else recode "$1"; fi | od -An -v -t"${2:-u2}" -w2
}

# deep_psnr BITS A B [TYPE]
deep_psnr() {
    paste <(samples "$2" "$4") <(samples "$3" "$4") |
        awk -v bits="$1" '{ sum += ($1 - $2) ^ 2 } END { printf "%.4f\n", 10 * log((2 ^ bits - 1) ^ 2 * NR / sum) / log(10) }'
}

@test "a deep image decodes as the manual says, with the PSNR of its own depth" {
    for sample in "9 33 5 2 1 fast" "12 130 99 1 1 default" "16 65 64 2 3 best" "14 1061 35 1 3 fast"; do
        read -r bits width height pages channels preset <<<"$sample"
        frac-sample "-$bits" "$width" "$height" "$pages" "$channels" in.tif
        holds ".depth == $bits and .psnr > 33 and .psnr < 48" --preset "$preset" in.tif
        decodes_as_the_manual_says in.tif.frac
        near "$(deep_psnr "$bits" in.tif "$SCRATCH/decoded")" "$(jq .psnr stats.json)" 0.001
        same_by recode -p in.tif "$SCRATCH/decoded"
    done
}

@test "deep targets are met, far beyond the qualities of 8 bits" {
    frac-sample -16 120 90 2 1 in.tif
    for db in 25 50 85; do
        holds ".target_met and .psnr >= $db and .psnr <= $db + 0.2" --psnr $db in.tif
    done
    for bpp in 0.3 2 10; do
        holds ".target_met and .bpp <= $bpp" --bpp $bpp in.tif
    done
}

@test "a hot pixel does not coarsen a dim image, nor keep it from a target" {
    need_program raw2tiff
    frac-sample 96 64 1 1 dim.tif
    recode dim.tif | od -An -v -tu1 -w1 |
        LC_ALL=C awk '{ printf "%c%c", NR == 999 ? 255 : 1 + $1 / 4, NR == 999 ? 255 : 1 }' >in.raw
    raw2tiff -M -w 96 -l 64 -d short -c none in.raw in.tif
    holds '.depth == 16 and .psnr > 93' in.tif
    holds '.psnr > 102' --quality 100 in.tif
    holds .target_met --psnr 95 in.tif
}

# from_values FILE EXPRESSION: 96x64 samples, by awk from each sample v of a picture of 8 bits.
from_values() {
    frac-sample 96 64 1 1 values.tif
    recode values.tif | od -An -v -tu1 -w1 |
        LC_ALL=C awk "{ v = \$1; v = $2; printf \"%c%c\", v % 256, v / 256 }" >in.raw
    raw2tiff -M -w 96 -l 64 -d short -c none in.raw "$1"
}

@test "a time stamp, a border or a bright page does not wipe out a dim image" {
    need_program raw2tiff
    from_values stamp.tif 'NR < 200 ? 65535 : NR > 5000 ? 0 : 30000 + v'
    holds '.depth == 16 and .psnr > 80' stamp.tif
    from_values photons.tif 'NR * NR % 97 < 5'
    holds '.psnr // 99 > 70' photons.tif
    from_values faint.tif v
    from_values bright.tif '250 * v'
    tiffcp bright.tif faint.tif in.tif
    fractal-encode -c in.tif | fractal-encode -d -o out.tif
    tiffcp out.tif,1 back.tif
    at_least "$(deep_psnr 8 faint.tif back.tif)" 27
}

@test "a stated depth counts, and a bright channel does not wipe out a faint one" {
    need_program tiffcp
    frac-sample -9 64 48 1 1 faint.tif
    frac-sample -14 64 48 1 1 bright.tif
    tiffcp bright.tif faint.tif in.ome.tif
    tiffset -s ImageDescription '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint16" SignificantBits="15" SizeX="64" SizeY="48" SizeC="2" SizeZ="1" SizeT="1"><TiffData/></Pixels></Image></OME>' in.ome.tif
    holds '.depth == 15' in.ome.tif
    fractal-encode -d in.ome.tif.frac -o out.ome.tif
    same_by recode -p in.ome.tif out.ome.tif
    tiffcp out.ome.tif,1 back.tif
    at_least "$(deep_psnr 9 faint.tif back.tif)" 33
}

@test "signed samples keep their sign, and --type never narrows" {
    need_program raw2tiff
    frac-sample -16 40 30 1 1 unsigned.tif
    recode unsigned.tif >in.raw
    raw2tiff -M -w 40 -l 30 -d sshort -c none in.raw in.tif
    holds '.depth == 16 and .psnr > 30' in.tif
    decodes_as_the_manual_says in.tif.frac
    near "$(deep_psnr 16 in.tif "$SCRATCH/decoded" d2)" "$(jq .psnr stats.json)" 0.001
    [[ $(fractal-encode -l in.tif.frac) == *"i16 from -3"* ]]
    fails_with 1 "--type u16 cannot hold i16" fractal-encode -d --type u16 in.tif.frac
    fractal-encode -d --type f32 in.tif.frac
    [ "$(psnr "$SCRATCH/decoded" in.lossy.tif)" = inf ]
}

@test "a deep PNG keeps its alpha exactly" {
    need_program ffmpeg
    frac-sample 70 50 1 4 small.png
    ffmpeg -v error -i small.png -vf format=rgba64be,scale=83:61 in.png
    fractal-encode in.png
    decodes_as_the_manual_says in.png.frac
    alpha() { samples "$1" | awk 'NR % 4 == 0'; }
    same_by alpha in.png "$SCRATCH/decoded"
    [ "$(alpha in.png | sort -u | wc -l)" -gt 300 ]
}

@test "a deep image at any scale is the picture that its 8 bits give" {
    frac-sample -12 96 64 1 1 deep.tif
    frac-sample 96 64 1 1 plain.tif
    fractal-encode --quality 75 deep.tif plain.tif
    for scale in 0.25 0.5 0.7 2.5; do
        fractal-encode -df --scale $scale deep.tif.frac plain.tif.frac
        at_most "$(paste <(samples deep.lossy.tif) <(recode plain.lossy.tif | od -An -v -tu1 -w1) |
            awk '{ sum += ($1 / 16 - $2) ^ 2 } END { print sqrt(sum / NR) }')" 3
    done
}

@test "a deep video decodes as the manual says, finds cuts and meets its targets" {
    need_program ffmpeg
    for sample in "10 420p10 10" "12 422p12 12" "16 444p16 16" "11 mono16 16"; do
        read -r bits layout depth <<<"$sample"
        frac-sample "-$bits" 76 50 5 "$layout" >in.y4m
        holds ".depth == $depth and .psnr > 30 + 6 * ($depth - $bits)" in.y4m
        decodes_as_the_manual_says in.y4m.frac
        fractal-encode -df in.y4m.frac
        same_by head -1 in.y4m in.lossy.y4m
        near "$(deep_psnr "$depth" in.y4m in.lossy.y4m)" "$(jq .psnr stats.json)" 0.001
    done
    frac-sample -10 192 144 12 420p10 4 >in.y4m
    holds '.key_frames == 3 and .target_met' --psnr 40 in.y4m
    holds '.target_met' --bpp 1 in.y4m
}

@test "a black first frame does not set a deep video's step, and too large samples are refused" {
    need_program ffmpeg
    frac-sample -16 64 48 6 mono16 >plain.y4m
    ffmpeg -v error -i plain.y4m -vf fade=in:0:30,format=gray16 -strict -1 in.y4m
    holds '.key_frames == 1 and .psnr < 65' in.y4m
    holds .target_met --bpp 0.5 in.y4m
    holds .target_met --bpp 9 plain.y4m
    LC_ALL=C sed '1s/mono16/mono12/' plain.y4m >wrong.y4m
    fails_with 1 "more than the 12 bits" fractal-encode wrong.y4m
}

@test "deep pages become frames, and frames pages" {
    frac-sample -16 48 32 3 3 in.tif
    fractal-encode --quality 100 -c in.tif | fractal-encode -d -o frames.y4m
    [[ $(head -1 frames.y4m) == *" C444p16 "* ]]
    fractal-encode --quality 100 -c frames.y4m | fractal-encode -d -o pages.tif
    at_least "$(deep_psnr 16 in.tif pages.tif)" 50
    frac-sample -10 48 32 1 420p10 | fractal-encode --quality 100 | fractal-encode -d -o deep.png
    frac-sample 48 32 1 420mpeg2 | fractal-encode --quality 100 | fractal-encode -d -o plain.png
    at_most "$(paste <(samples deep.png) <(recode plain.png | od -An -v -tu1 -w1) |
        awk '{ sum += ($1 / 257 - $2) ^ 2 } END { print sqrt(sum / NR) }')" 1.5
}

@test "a camera's file keeps Micro-Manager's summary, settings and comments" {
    need_data
    fractal-encode --preset fast -c "$DATA/microscopy/mm_zyla.ome.tif" | fractal-encode -d -o out.ome.tif
    [ "$(head -c 64 out.ome.tif | tail -c 24)" = '{"Slices":1,"UUID":"d30f' ]
    [ "$(od -An -j16 -N12 -tu4 out.ome.tif | xargs)" = "483765892 682 99384722" ]
}
