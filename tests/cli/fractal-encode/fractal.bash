# What the tests of fractal-encode share.

# field FILTER ARGUMENT...: runs fractal-encode, and prints a part of its --stats.
field() {
    fractal-encode -qf --stats "${@:2}" 2>&1 | jq -e "$1"
}

# holds CONDITION ARGUMENT...: the condition is true of the run's --stats, which it shows.
holds() {
    fractal-encode -qf --stats "${@:2}" 2>stats.json || { cat stats.json && return 1; }
    cat stats.json
    jq -e "$1" stats.json
}

# video_psnr A B: over all samples of two videos whose headers are the same.
video_psnr() {
    [ "$(wc -c <"$1")" = "$(wc -c <"$2")" ] || return
    local headers
    headers=$(grep -aoE '^YUV4MPEG2.*|FRAME( X[A-Z]*=[a-z]*)?$' "$1" | wc -c)
    cmp -l "$1" "$2" | awk -v samples=$(($(wc -c <"$1") - headers)) '
        function value(octal) { return int(octal / 100) * 64 + int(octal / 10) % 10 * 8 + octal % 10 }
        { sum += (value($2) - value($3)) ^ 2 }
        END { if (sum) printf "%.4f\n", 10 * log(65025 * samples / sum) / log(10); else print "inf" }'
}

# area_psnr FULL SMALL: of an image or a stack, against the means over its pixels' areas in FULL.
area_psnr() {
    local width height channels columns rows
    read -r width height channels _ < <(recode -p "$1")
    read -r columns rows _ < <(recode -p "$2")
    awk -v w="$width" -v h="$height" -v c="$channels" -v sw="$columns" -v sh="$rows" '
        function part(i, from, to) { return (i + 1 < to ? i + 1 : to) - (i > from ? i : from) }
        NR == FNR { full[NR - 1] = $1; next }
        {
            pixel = int((FNR - 1) / c); x = pixel % sw; y = int(pixel / sw); mean = 0
            left = x * w / sw; right = (x + 1) * w / sw; top = y * h / sh; bottom = (y + 1) * h / sh
            for (v = int(top); v < bottom; v++) for (u = int(left); u < right; u++)
                mean += part(u, left, right) * part(v, top, bottom) * full[(v * w + u) * c + (FNR - 1) % c]
            sum += (mean * sw * sh / (w * h) - $1) ^ 2
        }
        END { printf "%.2f\n", 10 * log(65025 * FNR / sum) / log(10) }' \
        <(recode "$1" | od -An -v -tu1 -w1) <(recode "$2" | od -An -v -tu1 -w1)
}

# shrinks CODE SCALE KERNEL DB: the result is near the means of the full size. The kernel tells the
# grid: restore the coded one, add_coarse_residual half of it, and predict_cells a quarter.
shrinks() {
    fractal-encode -df "$1" -o full.tif
    fractal-encode -dfv --scale "$2" "$1" -o small.tif 2>log
    echo "$*"
    [ "$(grep -oE 'predict_cells|add_coarse_residual|restore' log | head -1)" = "$3" ]
    at_least "$(area_psnr full.tif small.tif)" "$4"
}

# near A B TOLERANCE
near() {
    echo "$1 should be within $3 of $2"
    at_most "$(jq -n "($1) - ($2) | fabs")" "$3"
}

# decoded CODE [OPTION...]: the video or the bare pixels, as frac-reference writes them.
decoded() {
    fractal-encode -df "$@" -o "$SCRATCH/decoded" || return
    if [ "$(head -c 3 "$SCRATCH/decoded" | tr -d '\0')" = YUV ]; then cat "$SCRATCH/decoded"; else recode "$SCRATCH/decoded"; fi
}

# decodes_as_the_manual_says CODE
decodes_as_the_manual_says() {
    frac-reference "$1" >"$SCRATCH/wanted"
    decoded "$1" | cmp - "$SCRATCH/wanted"
}

golden_files_decode() {
    for sums in "$ROOT"/tests/golden/frac/v*/sums; do
        while read -r name sum; do
            echo "$name"
            [ "$(decoded "${sums%sums}$name.frac" | sha256sum | cut -c-64)" = "$sum" ]
        done <"$sums"
    done
}

# everything FOLDER [COMMAND...]: runs every kernel, through the command.
everything() {
    local tool=("${@:2}" fractal-encode)
    mkdir "$1"
    "${tool[@]}" in.y4m -o "$1/video.frac"
    "${tool[@]}" --preset paper in.y4m -o "$1/paper.frac"
    "${tool[@]}" --preset fast in.png -o "$1/image.frac"
    "${tool[@]}" -d --scale 1.3 "$1/video.frac" -o "$1/large.y4m"
    "${tool[@]}" -d --scale 0.2 "$1/image.frac" -o "$1/small.png"
    "${tool[@]}" -d --scale 0.05 "$1/image.frac" -o "$1/tiny.png"
    "${tool[@]}" -d forged.frac -o "$1/forged.y4m"
    "${tool[@]}" deep.y4m -o "$1/deep.frac"
    "${tool[@]}" -d --scale 1.3 "$1/deep.frac" -o "$1/deep.y4m"
    "${tool[@]}" -d forged-deep.frac -o "$1/forged-deep.y4m"
}

make_inputs() {
    frac-sample "$1" "$2" 2 420jpeg >in.y4m
    frac-sample $(($1 / 2)) "$2" 1 4 in.png
    frac-forge 2 forged.frac
    frac-sample -10 "$1" "$2" 2 420p10 >deep.y4m
    frac-forge 3 forged-deep.frac
    everything cpu
}
