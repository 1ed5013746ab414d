#!/usr/bin/env bats
# b3d-compress --recode, and what a lossy restore keeps. b3d-property.bats has the odd TIFFs.

bats_require_minimum_version 1.5.0
load ../helpers
load b3d

is_recoded() {
    b3d-compress -l "$1" | grep -q "same pixels and metadata"
}

# same_but_for COUNT ORIGINAL RESTORED: at most that many of the original's bytes have changed.
same_but_for() {
    at_least "$1" "$(cmp -l -n "$(wc -c <"$2")" "$2" "$3" | wc -l)"
}

@test "a recoded TIFF keeps its private tags and its last bytes, and a PNG its chunks" {
    b3d-sample camera u16 200 150 1 3 a.tif lzw private
    make-sample colour 200 150 1 clean.png noisy.png
    recode noisy.png a.png
    for file in a.tif a.png; do
        echo "a block that nothing points to" >>$file
        is_silent b3d-compress --recode $file
        is_recoded $file.b3d
        # The codecs that wrote these are the ones that restore them.
        b3d-compress -dc $file.b3d | cmp - $file
    done
    at_least "$(wc -c <a.tif)" $(($(wc -c <a.tif.b3d) * 3 / 2))
}

@test "strips that outgrow their place are appended, and ImageJ reads them" {
    need_program tiffcp
    b3d-sample camera u16 300 400 1 4 plain.tif
    for rows in 4 400; do
        tiffcp -c zip:1:p12 -r $rows plain.tif $rows.tif
        echo "the last words" >>$rows.tif
        b3d-compress --recode -c $rows.tif | b3d-compress -d -o $rows.out.tif
        same_pixels plain.tif $rows.out.tif
        [ "$(tail -c 15 $rows.out.tif)" = "the last words" ]
    done
    at_least "$(wc -c <4.out.tif)" $(($(wc -c <4.tif) + 1))
    at_least "$(wc -c <400.tif)" "$(wc -c <400.out.tif)" # a page in one strip is made to fit
    imagej_agrees 4.out.tif 400.out.tif
}

@test "what cannot be recoded is stored, with the reason" {
    mkdir in
    b3d-sample constant u16 1000 1000 1 1 in/mask.tif lzw
    b3d-sample camera u16 60 40 1 3 plain.tif
    recode -c deflate plain.tif in/damaged.tif
    flip in/damaged.tif 4000
    for i in 1 2 3 4; do cp in/damaged.tif in/damaged$i.tif; done
    fails_with 0 "stored as it is: its own compression" b3d-compress --recode in/mask.tif -o mask.b3d
    at_least $(($(wc -c <in/mask.tif) + 400)) "$(wc -c <mask.b3d)"
    b3d-compress --recode -c in/damaged.tif 2>said | b3d-compress -d | cmp - in/damaged.tif
    grep "stored as it is: the file is damaged" said
    fails_with 1 damaged lossy in/damaged.tif
    for compress in "b3d-compress --recode" lossy; do
        $compress -q in -O archives
        b3d-compress -d archives -O out
        diff -r in out
        rm -r archives out
    done
}

@test "a file that recoding would enlarge is stored" {
    mkdir in
    need_program ppm2tiff
    b3d-sample random u8 700 5 1 1 rows.tif
    # Five rows of noise, over and over: deflate finds the repeats, and prediction does not.
    { echo 'P5 700 40 255' && for i in {1..8}; do recode rows.tif; done; } >rows.pgm
    ppm2tiff -c zip -r 40 rows.pgm in/0.tif
    for i in 1 2 3 4 5; do cp in/0.tif in/$i.tif; done
    fails_with 0 "6 files were stored as they are: their own" b3d-compress --recode in -O recoded
    b3d-compress -q in -O stored
    diff -r stored recoded
}

@test "--skip-existing does not take an archive that keeps less than is asked" {
    b3d-sample camera u16 100 80 1 1 a.tif lzw
    b3d-compress --recode a.tif
    fails_with 1 "give --recode" b3d-compress --skip-existing a.tif
    lossy --skip-existing a.tif
    lossy -f a.tif
    lossy --skip-existing a.tif
    fails_with 1 "keeps less of it" b3d-compress --recode --skip-existing a.tif
}

@test "the sample files keep their pixels, and a plate's well shrinks 1.35 times" {
    need_data
    b3d-compress -q --recode "$DATA/formats" "$DATA/cases/archive" -O archives
    b3d-compress -d archives -O out
    for folder in formats cases/archive; do
        [ -d "$DATA/$folder" ]
        while read -r name; do
            cmp -s "$DATA/$folder/$name" "out/$name" || same_pixels "$DATA/$folder/$name" "out/$name"
        done < <(find "$DATA/$folder" -type f -printf '%P\n')
    done
    at_least $(($(wc -c <"$DATA/cases/archive/plate_well.tif") * 100 / $(wc -c <archives/plate_well.tif.b3d))) 135
    for name in packbits_predictor trailing_block unlinked_frames; do
        is_recoded archives/odd/$name.tif.b3d
    done
    for name in trailing_block.tif unlinked_frames.tif; do
        same_by tail -c 2000 "$DATA/cases/archive/odd/$name" out/odd/$name
    done
    fails_with 1 "readers disagree on its predictor" lossy "$DATA/cases/archive/odd/packbits_predictor.tif" -o a.b3d
}

@test "a lossy restore differs only in its pixels and a record at its end, which filters carry on" {
    b3d-sample camera u16 100 80 1 1 in.tif private
    lossy in.tif
    b3d-compress -d in.tif.b3d -O out
    cmp -n 8 in.tif out/in.tif
    cmp -i 16008 -n $(($(wc -c <in.tif) - 16008)) in.tif out/in.tif
    run ! cmp -n 16008 in.tif out/in.tif
    record='b3d-compress [0-9.]* --step 1 --gain 2 --offset 100 --read-noise 1.5$'
    tail -n 2 out/in.tif | grep -a "^$record"
    denoise out/in.tif | grep -ac "$record"
}

@test "under a new name only the description moves, and a set's XML stays whole" {
    need_data
    camera=(--step 1 --gain "1,8" --offset 100 --read-noise 1.5)
    b3d-compress -q "${camera[@]}" "$DATA/cases/archive/ome_set/Pos0.ome.tif" -o Pos0.ome.tif.b3d
    b3d-compress -d Pos0.ome.tif.b3d -O own
    b3d-compress -d Pos0.ome.tif.b3d
    b3d-compress -d Pos0.ome.tif.b3d -o 'a&b.ome.tif'
    b3d-compress -dc Pos0.ome.tif.b3d >piped.ome.tif
    size=$(wc -c <"$DATA/cases/archive/ome_set/Pos0.ome.tif")
    at_least $((size + 200)) "$(wc -c <own/Pos0.ome.tif)"
    head -c "$size" own/Pos0.ome.tif >unnamed
    same_but_for 8 unnamed Pos0.lossy.ome.tif
    names_in() { tail -c +$((size + 1)) "$1" | grep -ao 'FileName="[^"]*"' | sort -u | xargs; }
    [ "$(names_in Pos0.lossy.ome.tif)" = "FileName=Pos0.lossy.ome.tif FileName=Pos1.ome.tif" ]
    [ "$(names_in 'a&b.ome.tif')" = "FileName=Pos1.ome.tif FileName=a&amp;b.ome.tif" ]
    [ "$(names_in piped.ome.tif)" = "FileName=Pos1.ome.tif" ]
}

@test "a lossy restore replaces only another, even with -f" {
    mkdir in
    b3d-sample camera u16 100 80 1 1 in/a.tif
    recode in/a.tif in/b.png
    cp -r in originals
    is_silent lossy in -O archives
    run b3d-compress -df archives -O in
    [[ $status == 1 && $output == *"a.tif: is not a lossy restore"*"b.png: is not a lossy restore"* ]]
    ln -s in/a.tif link.tif
    fails_with 1 "is not a lossy restore" b3d-compress -df archives/a.tif.b3d -o link.tif
    fails_with 1 "is not a lossy restore" b3d-compress -df --pages 0 archives/a.tif.b3d -o in/a.tif
    diff -r originals in
    b3d-compress -d archives -O out
    b3d-compress -df archives -O out
    holds_only out a.tif b.png
}

@test "version 1 archives of files that are no longer recoded still restore" {
    b3d-compress -d "$ROOT/tests/golden/b3d/v1/recoded-shared.b3d" -v -o out.tif 2>&1 | grep "new layout"
}
