#!/usr/bin/env bats
# The recipes of docs/libb3d.md, and the tests of the installed Python module.

load ../cli/helpers

prepare() {
    b3d-sample camera u16 200 150 1 10 stack.tif
    export HDF5_PLUGIN_PATH=$BUILD/hdf5 PATH=$BUILD/mount:$PATH
}

# follow HEADING: runs each block of sh or Python under it, in a process of its own.
follow() {
    mkdir "$SCRATCH/$1"
    awk -v heading="## $1" -v folder="$SCRATCH/$1" '
        /^## / { is_wanted = $0 == heading }
        /^```/ { file = is_wanted && /(sh|python)$/ ? folder "/" ++count "." substr($0, 4) : ""; next }
        file { print >file }' "$ROOT/docs/libb3d.md"
    for block in "$SCRATCH/$1"/*; do
        case $block in
        *.sh) bash -ex -o pipefail "$block" ;;
        *) env -u HDF5_PLUGIN_PATH python -W error "$block" ;;
        esac
    done
}

@test "the recipes for tifffile, dask, Zarr, h5py and h5repack work" {
    for heading in "Archives in Python" Arrays Zarr HDF5; do follow "$heading"; done
    at_most "$(stat -c %s exact.h5)" $(($(stat -c %s plain.h5) / 2))
    at_most "$(stat -c %s small.h5)" $(($(stat -c %s exact.h5) * 2 / 3))
}

# bats test_tags=fuse
@test "the recipe for the mount works, and tifffile reads through it" {
    mkdir experiment
    cp stack.tif experiment/a.tif
    follow "The mount"
    b3d-mount --page-cache archive view
    run python -c 'from tifffile import imread, memmap
assert (imread("view/a.tif") == imread("stack.tif")).all()
assert (memmap("view/a.tif", page=7, mode="r") == imread("stack.tif", key=7)).all()'
    fusermount3 -u view
    [ "$status" = 0 ]
}

@test "the module passes its own tests" {
    env -u HDF5_PLUGIN_PATH CLPIX_BUILD="$BUILD" \
        pytest -q -p no:cacheprovider --basetemp "$SCRATCH/pytest" "$ROOT/tests/clients"
}
