# What the tests of b3d-compress share.

CAMERA=(--gain 2 --offset 100 --read-noise 1.5) # of b3d-sample and make-sample

lossy() {
    b3d-compress --step 1 "${CAMERA[@]}" "$@"
}

same_pixels() {
    same_by recode "$1" "$2" && same_by recode -p "$1" "$2"
}

# stat_of FIELD ARGUMENT...: that field of --stats, for each input.
stat_of() {
    b3d-compress --stats "${@:2}" 2>&1 >/dev/null | grep '^{' | jq -r ".$1"
}

# flip FILE BYTE: inverts one bit.
flip() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 16)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# holds_pages OUTPUT ORIGINAL FIRST LAST, for an original whose pages are alike.
holds_pages() {
    local page
    recode "$2" >"$SCRATCH/samples" && recode "$1" >"$SCRATCH/pages" || return
    page=$(($(wc -c <"$SCRATCH/samples") / $(recode -p "$2" | wc -l)))
    dd if="$SCRATCH/samples" bs=$page skip="$3" count=$(($4 - $3 + 1)) status=none | cmp - "$SCRATCH/pages"
}
