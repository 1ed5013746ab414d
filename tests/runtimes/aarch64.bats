#!/usr/bin/env bats
# The programs that `make test-aarch64` cross-compiles, under qemu.

load ../cli/helpers

on_arm() {
    qemu-aarch64 "$BUILD/aarch64/$1" "${@:2}"
}

@test "every tool starts" {
    for tool in $TOOLS; do
        [ "$(on_arm "bin/$tool" --version)" = "$("$tool" --version)" ]
    done
}

@test "libb3d passes its unit tests" {
    cd "$ROOT"
    for name in frame threads tiff; do on_arm "tests/b3d-compress/libb3d_${name}_test"; done
}

@test "libb3d reads the golden archives and frames" {
    for archive in "$ROOT"/tests/golden/b3d/v*/*.b3d; do
        on_arm tests/b3d-library read "$archive" >arm
        b3d-library read "$archive" | cmp - arm
    done
    for folder in "$ROOT"/tests/golden/frame/v*; do
        while read -r name samples; do
            [ "$(on_arm tests/b3d-library decode <"$folder/$name.frame" | sha256sum)" = "$samples  -" ]
        done <"$folder/sums"
    done
}
