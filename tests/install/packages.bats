#!/usr/bin/env bats
# Each way to install gives tools that work outside the checkout, for an ordinary user who has no
# home to write to.

load ../cli/helpers

prepare() {
    chmod 755 "$SCRATCH"
    chmod 777 .
    make-sample grey 96 64 1 "$SCRATCH/clean.tif" in.tif
    unset MAKEFLAGS MAKELEVEL
}

# One cache of kernels serves every test.
setup_file() {
    NOBODY_TMP=$(mktemp -d)
    chown nobody "$NOBODY_TMP"
    export NOBODY_TMP
}

teardown_file() {
    rm -r "$NOBODY_TMP"
    dpkg --purge clpix
}

# works_from PREFIX
works_from() {
    local options
    for tool in $TOOLS; do
        read -ra options < <(quick_options "$tool")
        setpriv --reuid=nobody --regid=nogroup --clear-groups env -i HOME=/nonexistent TMPDIR="$NOBODY_TMP" \
            "$1/bin/$tool" "${options[@]}" in.tif -O installed/"$tool"
        quick "$tool" in.tif -O built/"$tool"
        [ -s "$1/share/bash-completion/completions/$tool" ]
    done
    gdal_translate -q -of ENVI in.tif envi.img
    setpriv --reuid=nobody --regid=nogroup --clear-groups env -i HOME=/nonexistent TMPDIR="$NOBODY_TMP" \
        "$1/bin/sr-upscale" --preset fast envi.img --format envi -O installed/envi
    quick sr-upscale envi.img --format envi -O built/envi
    diff -r installed built
    [ -x "$1/share/clpix/array.sbatch" ]
    "$1/bin/b3d-mount" --version
    for tool in $TOOLS; do
        ldd "$1/bin/$tool" | { ! grep -E 'hdf5|fuse|gdal'; }
    done
}

# Programs find the library, the filter and the module wherever the environment says.
clients_work() {
    b3d-compress -f in.tif -o stack.tif.b3d
    awk '/^```/ { is_example = /```c$/; next } is_example' "$ROOT/docs/libb3d.md" >example.c
    read -ra flags < <(pkg-config --cflags --libs libb3d)
    cc example.c "${flags[@]}" -o shared
    ./shared | cmp - in.tif
    read -ra flags < <(pkg-config --static --cflags --libs libb3d)
    cc example.c "${flags[@]/#-lb3d/-l:libb3d.a}" -o static
    env -u LD_LIBRARY_PATH ./static | cmp - in.tif

    head -c 4096 in.tif >samples
    h5import samples -d 64,64 -t UIN -s 8 -o plain.h5
    h5repack -f UD=46032,0,0 plain.h5 packed.h5
    h5dump -pH packed.h5 | grep clpix.b3d
    h5diff plain.h5 packed.h5

    /usr/bin/python3 - <<'END'
import importlib.metadata, clpix_b3d
assert clpix_b3d.open("stack.tif.b3d").read() == open("in.tif", "rb").read()
for group in "zarr.codecs", "numcodecs.codecs":
    assert importlib.metadata.entry_points(group=group)["clpix.b3d"].attr == "B3D"
END
}

@test "the tarball installs below DESTDIR, and uninstalls" {
    make -sC "$ROOT" dist BUILD="$SCRATCH/dist"
    tar -xf "$SCRATCH"/dist/clpix-*.tar.gz -C "$SCRATCH/dist"
    place=(DESTDIR="$SCRATCH/staged here" PREFIX=/opt/clpix)
    make -sj"$(nproc)" -C "$SCRATCH"/dist/clpix-*/ install "${place[@]}"
    works_from "$SCRATCH/staged here/opt/clpix"
    diff <(ls "$ROOT/man") <(find "$SCRATCH/staged here" -path '*/man/man[1357]/*' -printf '%f\n' | sort)
    make -sC "$SCRATCH"/dist/clpix-*/ uninstall "${place[@]}"
    holds_only "$SCRATCH/staged here"
}

@test "a git clone installs, and may then be deleted" {
    git clone -q "file://$ROOT" "$SCRATCH/clone"
    make -sj"$(nproc)" -C "$SCRATCH/clone" install PREFIX="$SCRATCH/prefix"
    rm -r "$SCRATCH/clone"
    works_from "$SCRATCH/prefix"
    lib=$SCRATCH/prefix/lib
    PKG_CONFIG_PATH=$lib/pkgconfig LD_LIBRARY_PATH=$lib HDF5_PLUGIN_PATH=$lib/hdf5/plugins \
        PYTHONPATH=$lib/python3/dist-packages clients_work
}

@test "the .deb installs, and depends on every library and on an OpenCL runtime" {
    make -sC "$ROOT" deb BUILD="$BUILD"
    apt-get install -qy --reinstall "$BUILD"/clpix_*.deb
    works_from /usr
    clients_work
    dpkg-deb -c "$BUILD"/clpix_*.deb | grep -q man1/bm3d-denoise.1.gz
    depends=$(dpkg-query -Wf '${Depends}' clpix)
    for library in libtiff libpng libdeflate libjansson libexpat libstb libfuse3 libopencl opencl-icd; do
        [[ $depends == *"$library"* ]]
    done
    [[ $depends != *gdal* && $(dpkg-query -Wf '${Recommends}' clpix) == *libgdal* ]]
    dpkg --purge clpix
    [ ! -e /usr/lib/clpix ]
    [ ! -e /usr/lib/python3/dist-packages/clpix_b3d ]
}
