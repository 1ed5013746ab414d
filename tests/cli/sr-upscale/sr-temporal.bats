#!/usr/bin/env bats
# sr-upscale --temporal on video, stacks and series.

load ../helpers

temporal() {
    sr-upscale -q --preset fast --temporal 2 "$@"
}

# samples_of VIDEO: those of a grey video whose frames have no tags.
samples_of() {
    local bytes
    bytes=$(head -1 "$1" | sed -E 's/.* W([0-9]+) H([0-9]+).*/\1 * \2/')
    tail -n+2 "$1" | split -b $((6 + bytes)) --filter='tail -c+7'
}

# Six frames of a pan: stack.tif, the same pages as in/t8.tif to in/t13.tif, and video.y4m.
prepare() {
    need_program tiffcp
    frac-sample 48 40 6 1 stack.tif
    mkdir in
    echo "YUV4MPEG2 W48 H40 F25:1 Cmono" >video.y4m
    for i in {8..13}; do
        tiffcp "stack.tif,$((i - 8))" "in/t$i.tif"
        { echo FRAME && recode "in/t$i.tif"; } >>video.y4m
    done
}

@test "a stack, a series and a video through pipes give the same pixels, unlike single frames" {
    temporal stack.tif -o out.tif
    recode out.tif >stack.raw
    temporal --series in -O out
    for i in {8..13}; do recode "out/t$i.tif"; done | cmp - stack.raw
    temporal < <(cat video.y4m) | cat >out.y4m
    samples_of out.y4m | cmp - stack.raw
    sr-upscale --preset fast stack.tif -o alone.tif
    at_most "$(psnr alone.tif out.tif)" 70
}

@test "a page's neighbours are those of its own channel and slice at other times" {
    frac-sample 48 40 12 1 long.tif
    tiffcp long.tif,6,7,8,9,10,11 later.tif
    tiffcp stack.tif,0 later.tif,0 stack.tif,1 later.tif,1 stack.tif,2 later.tif,2 mixed.tif
    tiffcp later.tif,0,1,2 second.tif
    temporal second.tif -o alone.tif
    for axis in channels slices; do
        tiffset -s ImageDescription $'ImageJ=1.53\nimages=6\n'$axis$'=2\nframes=3\nhyperstack=true\n' mixed.tif
        temporal -f mixed.tif -o out.tif
        tiffcp out.tif,1,3,5 picked.tif
        same_by recode alone.tif picked.tif
    done
}

@test "a frame comes out once the frames that it needs are in" {
    mkfifo from to
    temporal <from >to 3>&- &
    exec 7>from 8<to
    head -c $((30 + 3 * (6 + 48 * 40))) video.y4m >&7
    timeout 30 head -c $((30 + 6 + 96 * 80)) <&8 >first.y4m
    tail -c $((3 * (6 + 48 * 40))) video.y4m >&7
    exec 7>&-
    cat first.y4m - <&8 >out.y4m
    wait $!
    [ "$(wc -c <first.y4m)" = $((30 + 6 + 96 * 80)) ]
    temporal <video.y4m | cmp - out.y4m
}

@test "a truncated stream fails, after all of its whole frames" {
    head -c-5 video.y4m >cut.y4m
    fails_with 1 "truncated after 5 whole frames" bash -c 'sr-upscale --preset fast --temporal 2 <cut.y4m >out.y4m'
    head -c-$((6 + 48 * 40)) video.y4m | temporal | cmp - out.y4m
}

@test "video gives the same bytes in little memory, and keeps its frames' tags" {
    frac-sample 500 300 4 420jpeg >large.y4m
    temporal large.y4m -o ample.y4m
    temporal --memory 49M large.y4m -o tight.y4m
    cmp ample.y4m tight.y4m
    [ "$(grep -abo 'FRAME XNOTE=second' tight.y4m | cut -d: -f1)" = $(($(head -1 tight.y4m | wc -c) + 6 + 900000)) ]
    echo "YUV4MPEG2 W4000 H4000 Cmono" >huge.y4m
    fails_with 1 "a frame does not fit the budget; give --memory" temporal --memory 200M huge.y4m -o out.y4m
}

@test "fewer frames than the radius will do, and a single image is warned of" {
    head -c $((30 + 6 + 48 * 40)) video.y4m >one.y4m
    same_by sr-upscale --preset fast one.y4m -o - --temporal 7 0
    fails_with 0 "--temporal" sr-upscale --preset fast --temporal 1 in/t8.tif -o one.tif
    fails_with 2 "--temporal" sr-upscale --temporal 8 video.y4m -o out.y4m
}

@test "a real pan gains more than 1.4 dB" {
    need_data
    need_program ffmpeg
    ffmpeg -nostdin -v error -i "$DATA/video/city.y4m" -vf extractplanes=y -frames 4 truth.y4m
    ffmpeg -nostdin -v error -i truth.y4m -vf scale=352:288:param0=0:param1=0.5 small.y4m
    for radius in 0 3; do
        sr-upscale --temporal $radius small.y4m -o $radius.y4m
        ffmpeg -nostdin -i truth.y4m -i $radius.y4m -lavfi psnr -f null - 2>&1 | grep -oP ' y:\K[0-9.]+' >$radius.txt
    done
    at_least "$(jq -n "$(<3.txt) - $(<0.txt)")" 1.4
}

# bats test_tags=oclgrind
@test "the temporal kernels are clean under oclgrind, in both schedules" {
    need_oclgrind
    frac-sample 9 5 2 1 tiny.tif
    for schedule in cpu gpu; do
        CLPIX_SCHEDULE=$schedule grind sr-upscale --preset fast --temporal 1 --size 14x8 -f tiny.tif -o out.tif
    done
}
