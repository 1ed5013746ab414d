#!/usr/bin/env bats
# What b3d-compress promises of any TIFF, on random ones. A file's name starts with its seed, so
# `odd-tiffs FOLDER SEED 1` makes it again. SEED and COUNT in the environment choose other files.

load ../helpers
load b3d

prepare() {
    mkdir in
    odd-tiffs in "${SEED:-1}" "${COUNT:-200}"
    # Rare cases: the floating-point predictor under PackBits in ragged tiles, and a deflated last
    # strip in which one match runs from the last row into the rows after it.
    odd-tiffs in 10954 1
    odd-tiffs in 11948 1
    mapfile -t NAMES < <(ls in)
}

# round_trip OPTION...: from in, through archive, to out.
round_trip() {
    b3d-compress "$@" in -O archive
    b3d-compress -d archive -O out
    same_by ls in out
}

compare_pairs() {
    b3d-compress --compare in archive
}

# The names of the files whose bytes changed.
changed() {
    diff -rq in out | sed 's|^Files in/\(\S*\) .*|\1|'
}

# notices MODE NAME BYTE FAULT: the checker passes out/NAME, but not with that byte changed.
notices() {
    tiff-diff "$1" in out "$2"
    flip "out/$2" "$3"
    fails_with 1 "$4" tiff-diff "$1" in out "$2"
    flip "out/$2" "$3"
}

# first_name WANTED UNWANTED: patterns for the choices in it.
first_name() {
    printf '%s\n' "${NAMES[@]}" | grep -E -- "$1" | grep -Ev -m1 -- "$2"
}

@test "by default every file comes back byte for byte" {
    round_trip
    diff -r in out
}

@test "--recode changes only the coding and the place of strips and tiles" {
    round_trip --recode
    tiff-diff recode in out "${NAMES[@]}"
    compare_pairs
    at_least "$(changed | wc -l)" $((${#NAMES[@]} / 5))
}

@test "--recode stores no ordinary file" {
    b3d-compress --recode in/*-ordinary.tif -O archive
    b3d-compress -l archive >list
    awk '/^archive/ { name = $0 } $1 == "mode" && !/same pixels/ { print name }' list | diff - /dev/null
    at_least "$(grep -c 'same pixels' list)" $((${#NAMES[@]} / 6))
}

@test "--step changes samples within the bound, and adds only a record" {
    round_trip --step 1 "${CAMERA[@]}"
    tiff-diff step in out "${NAMES[@]}"
    compare_pairs
    at_least "$(changed | wc -l)" $((${#NAMES[@]} / 5))
    changed | grep -q -- -none-
}

@test "the checker notices a changed tag, gap or pixel" {
    cp -r in out
    for mode in recode step; do
        name=$(first_name 'headgap.*ordinary' big)
        notices $mode "$name" "$(grep -abo -m1 'a test scene' "in/$name" | head -1 | cut -d: -f1)" 'no pixel'
        notices $mode "$name" 8 'byte 8 is no pixel'
    done
    # In these the first strip follows the header.
    elsewhere='big|dirfirst|gap|exif|backwards|sparse|overlap|cut'
    notices recode "$(first_name ordinary "$elsewhere")" 20 'page 0, chunk 0'
    name=$(first_name 'none-[ui](8|16)' "$elsewhere")
    notices recode "$name" 8 'other pixels in row 0'
    echo 'step 1' >>"out/$name"
    fails_with 1 'more than a record' tiff-diff recode in out "$name"
    notices step "$name" 9 'other pixels in row 0'
}
