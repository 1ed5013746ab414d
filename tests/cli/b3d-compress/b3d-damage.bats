#!/usr/bin/env bats
# b3d-compress and damaged archives: all damage is named, and intact pages can be had.

load ../helpers
load b3d

# all_refused FOLDER PATTERN: -t fails each archive with one line that matches.
all_refused() {
    local status=0
    b3d-compress -t "$1" 2>"$SCRATCH/said" || status=$?
    [ $status = 1 ]
    [ "$(grep -vE "$2" "$SCRATCH/said" | tee /dev/stderr | wc -l)" = 0 ]
    [ "$(wc -l <"$SCRATCH/said")" = "$(find "$1" -type f | wc -l)" ]
}

@test "a flipped bit in any byte, a cut at any byte, and bytes after the end are all named" {
    b3d-sample camera u16 30 16 1 2 in.tif
    b3d-compress in.tif
    mkdir flips cuts
    b3d-damage flips in.tif.b3d flips/
    b3d-damage cuts in.tif.b3d cuts/
    rm cuts/[0-3].b3d # too short to be known as an archive
    all_refused flips ': damaged: '
    all_refused cuts ': truncated: '
    cat in.tif.b3d in.tif.b3d >twice.b3d
    fails_with 1 "other data follow" b3d-compress -t twice.b3d
    run b3d-compress -l cuts/700.b3d
    [[ $status == 1 && $output == *"damaged or truncated"* ]]
}

@test "a damaged archive leaves no output, but its other pages can be extracted" {
    b3d-sample camera u16 1100 1000 1 3 in.tif
    b3d-compress in.tif -o sound.b3d
    size=$(wc -c <sound.b3d)
    cp sound.b3d body.b3d
    flip body.b3d $((size / 2))
    fails_with 1 "(pages 1-1) fails its checksum" b3d-compress -d body.b3d
    fails_with 1 "(pages 1-1)" b3d-compress -d --pages 0-2 body.b3d
    holds_only . body.b3d in.tif sound.b3d

    head=$(b3d-compress -t body.b3d 2>&1 | grep -oE 'byte [0-9]+')
    cp sound.b3d head.b3d
    flip head.b3d "${head#byte }"
    cp sound.b3d header.b3d
    flip header.b3d 70
    cp head.b3d index.b3d
    flip index.b3d $((size - 70))
    for archive in body head header index; do
        b3d-compress -d --pages 2 $archive.b3d
        holds_pages $archive.pages-2-2.tif in.tif 2 2
    done
    dd if=head.b3d status=none | b3d-compress -d --pages 2 | cmp - head.pages-2-2.tif
    fails_with 1 "pages 1-2 is lost" b3d-compress -d --pages 1-2 index.b3d

    head -c $((size * 5 / 6)) sound.b3d >cut.b3d
    b3d-compress -d --pages 0-1 cut.b3d
    holds_pages cut.pages-0-1.tif in.tif 0 1
    fails_with 1 truncated b3d-compress -d --pages 2 cut.b3d
}

@test "a sound chunk of another archive is not taken for this one's" {
    b3d-sample random u8 40 40 1 1 a.tif
    cp a.tif b.tif
    flip b.tif 100
    b3d-compress a.tif b.tif
    index=$(od -An -tu8 -j $(($(wc -c <a.tif.b3d) - 32)) -N8 a.tif.b3d)
    { head -c $((index)) b.tif.b3d && tail -c +$((index + 1)) a.tif.b3d; } >mixed.b3d
    fails_with 1 "not those that its index lists" b3d-compress -t mixed.b3d
    fails_with 1 "damaged" b3d-compress -d --pages 0 mixed.b3d
}

@test "a newer format is told from damage" {
    b3d-sample camera u16 30 16 1 1 in.tif
    b3d-compress in.tif
    b3d-damage newer in.tif.b3d newer
    fails_with 1 "use a newer one" b3d-compress -t newer0.b3d
}

# forge COUNT NAME...: in the folder "forged", from those golden archives.
forge() {
    mkdir forged
    for name in "${@:2}"; do
        b3d-damage forge "$ROOT/tests/golden/b3d/v1/$name.b3d" "forged/$name" "$1"
    done
}

@test "malformed archives with right checksums crash nothing, and restore nothing wrong" {
    forge 150 default fast paper deflate float stored recoded-tiff
    for mode in -t -l '-d -O out' '-d --pages 0 -O pages'; do
        # shellcheck disable=SC2086 # several words
        run b3d-compress $mode forged
        [ "$status" = 1 ]
    done
    original=$(grep '^default ' "$ROOT/tests/golden/b3d/v1/sums" | cut -d' ' -f2)
    [ "$(sha256sum out/default* | cut -d' ' -f1 | sort -u)" = "$original" ]
}

# bats test_tags=oclgrind
@test "the kernels are clean under oclgrind, on malformed input too" {
    need_oclgrind
    b3d-sample extremes u16 259 8 1 1 wide.tif be
    b3d-sample camera i8 35 8 2 1 narrow.tif
    mkdir forged
    lossy -q wide.tif
    b3d-damage forge wide.tif.b3d forged/ 16
    for schedule in cpu gpu; do
        export CLPIX_SCHEDULE=$schedule
        grind b3d-compress -qf --step 1 "${CAMERA[@]}" wide.tif -o again.b3d
        cmp wide.tif.b3d again.b3d
        for method in --preset=best --preset=paper --coder=deflate; do
            grind b3d-compress -qf $method wide.tif narrow.tif -O out
        done
        run grind b3d-compress -q -t forged
        [[ $status == 1 && $output == *"does not restore its samples"* ]]
    done
}
