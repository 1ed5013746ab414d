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
    diff -r installed built
    [ -x "$1/share/clpix/array.sbatch" ]
}

@test "the tarball installs below DESTDIR, and uninstalls" {
    make -sC "$ROOT" dist BUILD="$SCRATCH/dist"
    tar -xf "$SCRATCH"/dist/clpix-*.tar.gz -C "$SCRATCH/dist"
    place=(DESTDIR="$SCRATCH/staged here" PREFIX=/opt/clpix)
    make -sj"$(nproc)" -C "$SCRATCH"/dist/clpix-*/ install "${place[@]}"
    works_from "$SCRATCH/staged here/opt/clpix"
    diff <(ls "$ROOT/man") <(find "$SCRATCH/staged here" -path '*/man/man[157]/*' -printf '%f\n' | sort)
    make -sC "$SCRATCH"/dist/clpix-*/ uninstall "${place[@]}"
    holds_only "$SCRATCH/staged here"
}

@test "a git clone installs, and may then be deleted" {
    git clone -q "file://$ROOT" "$SCRATCH/clone"
    make -sj"$(nproc)" -C "$SCRATCH/clone" install PREFIX="$SCRATCH/prefix"
    rm -r "$SCRATCH/clone"
    works_from "$SCRATCH/prefix"
}

@test "the .deb installs, and depends on every library and on an OpenCL runtime" {
    make -sC "$ROOT" deb BUILD="$BUILD"
    apt-get install -qy --reinstall "$BUILD"/clpix_*.deb
    works_from /usr
    dpkg-deb -c "$BUILD"/clpix_*.deb | grep -q man1/bm3d-denoise.1.gz
    depends=$(dpkg-query -Wf '${Depends}' clpix)
    for library in libtiff libpng libdeflate libjansson libexpat libstb libopencl opencl-icd; do
        [[ $depends == *"$library"* ]]
    done
}
