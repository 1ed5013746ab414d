#!/usr/bin/env bats
# What fractal-encode --scale must not invent: fringes and speckle.

load ../helpers
load fractal

# cut_out HIDDEN FILE: a disc of one colour with a soft edge. HIDDEN is ffmpeg's expression for the
# colour outside it.
cut_out() {
    local alpha='clip(255*(20-hypot(X-32,Y-24)),0,255)'
    ffmpeg -v error -y -f lavfi -i color=s=64x48 -frames 1 -vf "format=gbrap,geq=interpolation=nearest:a='$alpha':\
r='if(gte($alpha,1),240,$1)':g='if(gte($alpha,1),220,$1)':b='if(gte($alpha,1),180,$1)'" "$2"
}

pixels() {
    recode "$1" | od -An -v -tu1 -w4
}

# fringe FILE: the largest error of a visible pixel.
fringe() {
    pixels "$1" | awk '$4 { e = ($1 - 240) ^ 2 + ($2 - 220) ^ 2 + ($3 - 180) ^ 2; most = e > most ? e : most; n++ }
        END { if (n) print sqrt(most / 3) }'
}

@test "one hidden colour is kept exactly, and changes no visible pixel at any scale" {
    need_program ffmpeg
    cut_out 0 black.png
    cut_out 77 grey.png
    holds '.psnr // 99 > 45' black.png
    fractal-encode grey.png
    decodes_as_the_manual_says grey.png.frac
    hidden() { pixels "$1" | awk '!$4'; }
    visible() { pixels "$1" | awk '$4'; }
    same_by hidden grey.png "$SCRATCH/decoded"
    for scale in 0.1 0.5 1 4; do
        fractal-encode -df --scale $scale black.png.frac grey.png.frac
        same_by visible black.lossy.png grey.lossy.png
        at_most "$(fringe black.lossy.png)" 3
    done
}

@test "hidden colours that vary are coded, and yet put no fringe round a cut-out" {
    need_program ffmpeg
    cut_out 'X/2' in.png
    fractal-encode --quality 90 in.png
    fractal-encode -d in.png.frac
    at_least "$(psnr in.png in.lossy.png)" 45
    for scale in 0.1 0.5 1.5 4; do
        fractal-encode -df --scale $scale in.png.frac
        at_most "$(fringe in.lossy.png)" 4
    done
}

@test "premultiplied colours fade with their alpha at any scale" {
    need_program ffmpeg
    need_program tiffset
    cut_out 0 straight.png
    ffmpeg -v error -i straight.png -vf premultiply=inplace=1 -pix_fmt rgba in.tif
    tiffset -s ExtraSamples 1 1 in.tif
    fractal-encode --quality 90 in.tif
    for scale in 0.3 4; do
        fractal-encode -df --scale $scale in.tif.frac
        at_most "$(pixels in.lossy.tif | awk '{ e = ($1 - 240 * $4 / 255) ^ 2; most = e > most ? e : most }
            END { print sqrt(most) }')" 8
    done
}

@test "the background of enlarged text stays clean" {
    # Letters of 5x7 random dots, on a grid that no block follows.
    { printf 'YUV4MPEG2 W99 H60 F1:1 Cmono\nFRAME\n' && LC_ALL=C awk 'BEGIN { for (i = 0; i < 99 * 60; i++) {
        seed = (seed * 75 + 74) % 65537; printf "%c", i % 99 % 11 < 5 && int(i / 99) % 15 < 7 && seed % 5 < 2 ? 40 : 190 } }'; } >in.y4m
    fractal-encode --quality 90 in.y4m
    fractal-encode -d --scale 4 in.y4m.frac -o large.png
    at_most "$(recode large.png | od -An -v -tu1 -w1 | awk '{ x = int((NR - 1) % 396 / 4) % 11; y = int((NR - 1) / 396 / 4) % 15 }
        (x > 6 && x < 9 || y > 8 && y < 13) && ($1 - 190) ^ 2 > most { most = ($1 - 190) ^ 2 } END { print sqrt(most) }')" 4
}

@test "an enlarged video gathers detail from its references" {
    need_data
    need_program ffmpeg
    ffmpeg -v error -i "$DATA/video/city.y4m" -vf crop=256:192 wanted.y4m
    ffmpeg -v error -i wanted.y4m -vf scale=128:96:flags=area in.y4m
    for keyint in 1 48; do
        fractal-encode --quality 75 --keyint $keyint -c in.y4m | fractal-encode -d --scale 2 -o $keyint.y4m
    done
    same_header() { head -1 wanted.y4m && tail -n +2 "$1"; }
    same_header 1.y4m >apart.y4m
    same_header 48.y4m >together.y4m
    at_least "$(video_psnr wanted.y4m together.y4m)" "$(jq -n "$(video_psnr wanted.y4m apart.y4m) + 0.3")"
}
