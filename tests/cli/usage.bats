#!/usr/bin/env bats
# The options that the tools share, and what wrong usage gets.

load helpers

prepare() {
    make-sample grey 24 16 1 "$TMPDIR/clean.tif" in.tif
}

@test "--help and --version answer on standard output" {
    for tool in "$BUILD"/bin/*; do
        [[ $("$tool" --help) == "Usage: ${tool##*/} "* ]]
        [[ $("$tool" --version) =~ ^${tool##*/}\ \(clpix\)\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    done
}

@test "an answer that cannot be printed is a failure" {
    fails_with 1 "standard output" sh -c 'bm3d-denoise --help >/dev/full'
}

@test "a refusal names what would be valid" {
    fails_with 2 " --sigma " denoise --sigmaa 3 in.tif -o out.tif
    fails_with 2 "fast|default|best|paper" denoise --preset quick in.tif -o out.tif
    fails_with 2 "1M or more" denoise --memory 512 in.tif -o out.tif
    fails_with 2 "I from 0 to N - 1" denoise --shard 4/4 in.tif -O out
    fails_with 2 "--list-devices" denoise --device tpu in.tif -o out.tif
    fails_with 2 "needs a value" denoise in.tif -o
    holds_only . in.tif
}

@test "options that contradict each other are refused" {
    fails_with 2 "-o and -O" denoise in.tif -o out.tif -O out
    fails_with 2 "-f and --skip-existing" denoise in.tif -O out -f --skip-existing
    fails_with 2 "--files-from" denoise -0 in.tif -O out
    fails_with 2 "--format" denoise in.tif -o out.tif --format png
    fails_with 2 "cannot write .JPG" denoise in.tif -o out.JPG
    fails_with 2 "give -O" denoise in.tif in.tif -o out.tif
    fails_with 2 "give -O" denoise .
    fails_with 2 "use -o" denoise -O out <in.tif
    holds_only . in.tif
}

@test "--device overrides CLPIX_DEVICE" {
    CLPIX_DEVICE=tpu fails_with 2 CLPIX_DEVICE denoise in.tif -o out.tif
    CLPIX_DEVICE=9:9 fails_with 1 9:9 denoise in.tif -o out.tif
    CLPIX_DEVICE=9:9 denoise --device "$(bm3d-denoise --list-devices | grep -om1 '^[0-9]*:[0-9]*')" in.tif -o out.tif
}

@test "an absent device is reported once, and only when there is work" {
    cp in.tif other.tif
    fails_with 1 9:9 denoise --device 9:9 in.tif other.tif -O out
    cp in.tif other.tif out
    denoise --device 9:9 in.tif other.tif -O out --skip-existing
}

@test "the format follows the extension, then --format, then the input" {
    denoise in.tif -o a.PNG
    denoise in.tif -o b.dat --format png
    denoise a.PNG >c
    denoise a.PNG -o d.Tiff
    for png in a.PNG b.dat c; do [ "$(head -c4 $png | tail -c3)" = PNG ]; done
    [ "$(head -c2 d.Tiff)" = II ]
    denoise in.tif -O out --format png
    holds_only out in.png
}

@test "--type keeps values, and refuses those that it cannot hold" {
    make-sample camera 64 64 1 clean.tif wide.tif
    fails_with 1 "never rescales" denoise wide.tif --type u8 -o out.tif
    bm3d-denoise --sigma 0 in.tif --type f32 -o float.tif
    bm3d-denoise --sigma 0 float.tif --type u8 -o back.tif
    [ "$(psnr in.tif float.tif) $(psnr in.tif back.tif)" = "inf inf" ]
    denoise float.tif -o fractions.tif
    fails_with 1 "never rescales" denoise fractions.tif --type u16 -o out.tif
    [ ! -e out.tif ]
}

@test "--compress changes the file but not the pixels" {
    make-sample camera 96 96 1 smooth.tif noisy.tif
    denoise smooth.tif -o none.tif --compress none
    for method in deflate zstd lzw; do
        denoise smooth.tif -o $method.tif --compress $method
        [ "$(psnr none.tif $method.tif)" = inf ]
        [ "$(wc -c <$method.tif)" -lt "$(wc -c <none.tif)" ]
    done
}

@test "an output records the tool, its version and its options" {
    denoise in.tif -o out.tif
    grep -aq 'bm3d-denoise [0-9.]* --preset fast.* --sigma 10' out.tif
}

@test "--stats gives one line of JSON for each input" {
    : >empty.tif
    run denoise --stats in.tif empty.tif -O out
    grep '^{' <<<"$output" | jq -se --argjson in "$(wc -c <in.tif)" --argjson out "$(wc -c <out/in.tif)" '
        map(.status) == ["done", "failed"] and (.[0] |
            .tool == "bm3d-denoise" and .input == "in.tif" and .output == "out/in.tif" and
            (.device | length) > 0 and .pixels == 24 * 16 and .bytes_in == $in and
            .bytes_out == $out and .seconds > 0 and .kernel_seconds > 0)'
}

@test "the tools that take video say how to give them another kind" {
    printf '\0\0\0\30ftypmp42' >clip.mp4
    for tool in sr-upscale fractal-encode; do
        fails_with 1 "ffmpeg -i FILE -f yuv4mpegpipe -" $tool clip.mp4 -o out
    done
}
