#!/usr/bin/env bats
# sr-upscale on Y4M video.

load ../helpers

# Where chroma sits in Y4M of this format, in 1/256 of a pixel. ffmpeg's scaler has to be told.
siting() {
    if [ "$1" = yuv420p ]; then echo 128; else echo 0; fi
}

# pattern FORMAT SIZE FRAMES: a moving test picture, reduced from 396x300.
pattern() {
    ffmpeg -nostdin -v error -f lavfi -i "smptehdbars=396x300,format=yuv444p,rotate=0.3+t" -frames "$3" \
        -vf "scale=$2:out_h_chr_pos=$(siting "$1")" -pix_fmt "$1" -strict -1 -f yuv4mpegpipe -
}

# The PSNR of the plane that is furthest from the truth, of those in a video.
worst_plane() {
    ffmpeg -nostdin -i "$1" -i "$2" -lavfi psnr -f null - 2>&1 | grep -o ' [yuv]:[0-9.]*' | cut -d: -f2 | sort -n | head -1
}

# A grey 6x4 video, whose frames each hold the same 24 characters.
still() {
    echo "YUV4MPEG2 W6 H4 F25:1 Cmono $1"
    for _ in 1 2 3; do printf 'FRAME\n%s' 0AazAA0zzz00A0z0aaA00zAz; done
}

@test "every layout and depth streams, and comes closer to the truth than ffmpeg's bicubic" {
    need_program ffmpeg
    for format in yuv420p yuv422p yuv444p gray yuv420p10le gray10le; do
        pattern $format 200x152 3 >truth.y4m
        pattern $format 100x76 3 | tee small.y4m | sr-upscale --preset fast | cat >large.y4m
        ffmpeg -nostdin -v error -y -i small.y4m -strict -1 \
            -vf "scale=200x152:in_h_chr_pos=$(siting $format):out_h_chr_pos=$(siting $format)" bicubic.y4m
        same_by head -1 truth.y4m large.y4m
        [ "$(wc -c <large.y4m)" = "$(wc -c <truth.y4m)" ]
        at_least "$(worst_plane truth.y4m large.y4m)" "$(worst_plane truth.y4m bicubic.y4m)"
    done
}

@test "odd sizes round their chroma up" {
    need_program ffmpeg
    pattern yuv420p 33x25 2 | sr-upscale --preset fast --scale 3 >out.y4m
    [ "$(tail -n+2 out.y4m | wc -c)" = $((2 * (6 + 99 * 75 + 2 * 50 * 38))) ]
}

@test "chroma stays where its siting says" {
    # A ramp of 16 a sample. At four times the size, sample 16 lies 3/8 before input sample 4 if
    # they are centred, and 3/16 before it if they sit on the left.
    for case in 420jpeg:58 420mpeg2:61; do
        printf 'YUV4MPEG2 W20 H2 C%s\nFRAME\n%040d\x00\x10\x20\x30\x40\x50\x60\x70\x80\x90%010d' "${case%:*}" 0 0 |
            sr-upscale --preset fast --size 80x2 >out.y4m
        (($(tail -c64 out.y4m | od -An -N1 -tu1) == ${case#*:}))
    done
}

@test "ten bits stay ten bits" {
    { printf 'YUV4MPEG2 W5 H1 Cmono10\nFRAME\n' && printf '\0\0\0\0\xff\3\0\0\0\0'; } |
        sr-upscale --preset fast --size 20x1 >out.y4m
    peak=$(tail -c40 out.y4m | od -An -w2 --endian=little -tu2 | sort -n | tail -1)
    ((peak > 900 && peak <= 1023))
}

@test "a still scene does not flicker" {
    still Ip | sr-upscale --stats >out.y4m 2>stats.json
    jq -e '.frames == 3 and .pixels == 72 and .width == 12 and .height == 8' stats.json
    tail -n+2 out.y4m | split -b $((6 + 12 * 8))
    cmp xaa xab
    cmp xaa xac
}

@test "a frame comes out while the input is still open" {
    mkfifo in out
    sr-upscale --preset fast <in >out 3>&- &
    exec 7>in 8<out
    still Ip | head -n3 | head -c-6 >&7
    [ "$(timeout 30 head -n2 <&8)" = $'YUV4MPEG2 W12 H8 F25:1 Cmono Ip\nFRAME' ]
    exec 7>&-
    wait $!
}

@test "video that cannot be enlarged is refused, and leaves no output" {
    still It >interlaced.y4m
    still Ip >good.y4m
    head -c-5 good.y4m >cut.y4m
    echo "YUV4MPEG2 W1000000 H1000000" >huge.y4m
    fails_with 1 "deinterlace" sr-upscale interlaced.y4m -o out.y4m
    fails_with 1 "truncated after 2 whole frames" sr-upscale cut.y4m -o out.y4m
    fails_with 1 "give --memory" sr-upscale huge.y4m -o out.y4m
    fails_with 1 "end the name in .y4m" sr-upscale good.y4m -o out.tif
    fails_with 1 "its own depth" sr-upscale good.y4m --type u16 -o out.y4m
    holds_only . cut.y4m good.y4m huge.y4m interlaced.y4m
}

@test "ffmpeg reads a header that has grown, from either tool" {
    need_program ffprobe
    local tags="F30000:1001 Ip A1:1 C420mpeg2 XYSCSS=420MPEG2 XCOLORRANGE=LIMITED" file
    { printf 'YUV4MPEG2 W1366 H768 %s\nFRAME\n' "$tags" && head -c $((1366 * 768 * 3 / 2)) /dev/zero; } >wide.y4m
    sr-upscale --preset fast --scale 1.4 wide.y4m -o a.y4m
    fractal-encode --preset fast -c wide.y4m | fractal-encode -d --scale 1.4 -o b.y4m
    for file in a.y4m b.y4m; do
        [ "$(head -1 $file)" = "YUV4MPEG2 W1912 H1075 $tags" ]
        ffprobe -v error $file
    done
    still "$(printf X%066d 0)" >full.y4m
    ffprobe -v error full.y4m
    fails_with 0 "leaves out X000" sr-upscale --preset fast full.y4m -o c.y4m
    [ "$(head -1 c.y4m)" = "YUV4MPEG2 W12 H8 F25:1 Cmono" ]
}
