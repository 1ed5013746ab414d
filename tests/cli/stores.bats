#!/usr/bin/env bats
# OME-Zarr stores as inputs and outputs. tests/zarr checks their contents against other libraries.

load helpers

prepare() {
    make-sample camera 64 48 3 "$SCRATCH/clean.tif" in.tif
    copy in.tif -o in.ome.zarr
    cp -r in.ome.zarr "$SCRATCH/original"
    mkdir out
}

# At scale 1, no sample changes.
copy() {
    timeout 100 sr-upscale --scale 1 "$@"
}

# suffering FAULT ARGUMENT...
suffering() {
    FAULT=$1 LD_PRELOAD=$BUILD/tests/faults.so sr-upscale --scale 1 "${@:2}"
}

# holds_pixels STORE TIFF
holds_pixels() {
    copy -q "$1" >"$SCRATCH/read.tif" && same_by recode_sum "$SCRATCH/read.tif" "$2"
}

recode_sum() {
    recode "$1" | cksum
}

# group FOLDER ATTRIBUTES
group() {
    mkdir -p "$1"
    echo '{"zarr_format": 2}' >"$1/.zgroup"
    echo "$2" >"$1/.zattrs"
}

make_plate() {
    group plate.zarr '{"plate": {"name": "screen", "wells": [{"path": "A/1"}, {"path": "A/2"}]}}'
    group plate.zarr/A '{}'
    group plate.zarr/A/1 '{"well": {"images": [{"path": "0"}]}}'
    group plate.zarr/A/2 '{"well": {"images": [{"path": "0"}]}, "drug": "none"}'
    copy in.tif -o plate.zarr/A/1/0 --format zarr
    copy "$SCRATCH/clean.tif" -o plate.zarr/A/2/0 --format zarr
}

@test "a store is denoised like its TIFF, and may hold the dark frames" {
    denoise in.tif -o direct.tif
    denoise in.ome.zarr/ -o result/
    holds_pixels result direct.tif
    make-sample scmos 64 48 5 dark.tif noisy.tif
    copy dark.tif -o dark.zarr
    denoise -q noisy.tif --dark dark.tif -o a.tif
    denoise -q noisy.tif --dark dark.zarr -o b.tif
    same_by recode_sum a.tif b.tif
    fails_with 1 "input store" denoise -q noisy.tif --dark dark.zarr -o dark.zarr -f
}

@test "a store is one input in a walk and in a list, and files to b3d-compress" {
    mkdir -p tree/day tree/.clpix-01234567.part
    cp -r in.ome.zarr tree/day/a.ome.zarr
    cp in.tif tree/b.tif
    cp in.tif tree/.clpix-01234567.part
    is_silent copy tree -O stores --format zarr
    [ "$(echo stores/* stores/day/*)" = "stores/b.ome.zarr stores/day stores/day/a.ome.zarr" ]
    holds_pixels stores/day/a.ome.zarr in.tif
    echo tree/day/a.ome.zarr/. | copy --files-from - -O out --format tiff
    holds_only out a.ome.tif
    b3d-compress -q in.ome.zarr -O archive
    [ "$(find archive -type f | wc -l)" = "$(find in.ome.zarr -type f | wc -l)" ]
    rm tree/day/a.ome.zarr/.z*
    fails_with 1 "lists no OME image" copy tree/day -O damaged
}

@test "a store is a series of its own, and a series may become stores" {
    cp -r in.ome.zarr other.zarr
    mkdir frames
    cp in.tif frames/t1.tif
    cp in.tif frames/t2.tif
    denoise in.tif -o direct.tif
    timeout 100 bm3d-denoise --sigma 10 --preset fast --series in.ome.zarr other.zarr frames -O out --format zarr
    for store in in.ome other; do holds_pixels "out/$store.zarr" direct.tif; done
    denoise --series frames -O tiffs
    for frame in t1 t2; do holds_pixels "out/$frame.ome.zarr" "tiffs/$frame.tif"; done
}

@test "-f replaces a whole store, also a read-only one or through a link" {
    copy "$SCRATCH/clean.tif" -o out/a.zarr
    touch out/a.zarr/stale
    chmod -R a-w out/a.zarr
    ln -s out/a.zarr link.zarr
    fails_with 1 "already exists" copy in.tif -o out/a.zarr
    copy in.tif -o out/a.zarr --skip-existing
    [ -e out/a.zarr/stale ]
    copy in.tif -o link.zarr -f
    [ -L link.zarr ]
    diff -r out/a.zarr in.ome.zarr
    [ "$(ls -A out)" = a.zarr ]
}

@test "what is no store is neither replaced nor taken for done" {
    mkdir out/folder.zarr
    touch out/folder.zarr/notes out/file.zarr
    for option in -f --skip-existing; do
        fails_with 1 "not a Zarr store" copy in.tif -o out/folder.zarr $option
        fails_with 1 "not a Zarr store" copy in.tif -o out/file.zarr $option
    done
    fails_with 1 "is a folder" copy in.tif -o in.ome.zarr/0 -f
    FAULT_COMMAND='mkdir out/late.zarr && touch out/late.zarr/notes' \
        fails_with 1 "not a Zarr store" suffering "rival 1" in.tif -o out/late.zarr -f
    holds_only out file.zarr folder.zarr/notes late.zarr/notes
}

@test "an input store is never changed" {
    ln -s in.ome.zarr link.zarr
    for output in in.ome.zarr link.zarr/ out/../in.ome.zarr/0 in.ome.zarr/new.tif; do
        fails_with 1 "input store" copy in.ome.zarr -o $output -f
    done
    fails_with 1 "input store" copy in.ome.zarr -O in.ome.zarr/results
    diff -r in.ome.zarr "$SCRATCH/original"
    make_plate
    fails_with 1 "holds an input" copy plate.zarr/A/1/0 -o plate.zarr -f
}

@test "a signal, a full disk or a damaged chunk leaves no store, and keeps the old one" {
    for signal in INT TERM KILL; do
        run suffering "signal $(kill -l $signal)" in.tif -o out/a.zarr
        [ "$(kill -l "$status")" = $signal ]
        [ -z "$(ls out)" ]
        [[ $signal == KILL || -z $(ls -A out) ]]
    done
    copy in.tif -o out/a.zarr --skip-existing
    for writes in 0 3; do
        fails_with 1 "No space left" suffering "full $writes" "$SCRATCH/clean.tif" -o out/a.zarr -f
    done
    truncate -s 20 "$(find in.ome.zarr/0 -type f -name '[0-9]*' | sort | tail -1)"
    fails_with 1 "damaged" copy in.ome.zarr -o out/a.zarr -f
    diff -r out/a.zarr "$SCRATCH/original"
    [ "$(ls -A out)" = a.zarr ]
}

@test "a plate is done image by image, and keeps its groups" {
    make_plate
    copy plate.zarr -O out --stats 2>stats.json
    jq -e '.images == 2 and .pixels == 2 * 3 * 64 * 48 and .bytes_in > 0 and .bytes_out > 0' stats.json
    holds_pixels out/plate.zarr/A/1/0 in.tif
    holds_pixels out/plate.zarr/A/2/0 "$SCRATCH/clean.tif"
    for group in . A/1 A/2; do same_by jq -S . {.,out}/plate.zarr/$group/.zattrs; done
    fails_with 1 "such as plate.zarr/A/1/0" copy plate.zarr -o plate.tif
    rm -r plate.zarr/A/2/0/0
    run copy plate.zarr -o out/half.zarr
    [ "$status" = 1 ]
    [ "$(ls -A out)" = plate.zarr ]
}

@test "labels are kept, and what is left out is named" {
    group in.ome.zarr/labels '{"labels": ["cells"]}'
    copy "$SCRATCH/clean.tif" -o in.ome.zarr/labels/cells --format zarr
    is_silent copy in.ome.zarr -o a.zarr
    holds_pixels a.zarr/labels/cells "$SCRATCH/clean.tif"
    fails_with 0 "labels is left out" copy in.ome.zarr -o a.tif
    group in.ome.zarr/tables '{}'
    fails_with 0 "tables is left out" copy in.ome.zarr -o b.zarr
}

@test "what cannot be a store gets one line, and leaves nothing" {
    fails_with 1 "a store is a folder" copy in.tif --format zarr
    fails_with 1 "Zarr has no LZW" copy in.tif -o out/a.zarr --compress lzw
    fails_with 2 "contradicts --format" copy in.tif -o out/a.zarr --format tiff
    fails_with 2 "cannot write .zarr" quick nlsar-filter in.tif -o out/a.zarr
    printf 'YUV4MPEG2 W16 H16 F1:1 Cmono\nFRAME\n%256s' '' >in.y4m
    fails_with 1 "a video is written as Y4M" copy in.y4m -o out/a.zarr
    [ -z "$(ls -A out)" ]
}
