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

# near A B TOLERANCE
near() {
    echo "$1 should be within $3 of $2"
    jq -en "($1) - ($2) | fabs <= $3"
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
