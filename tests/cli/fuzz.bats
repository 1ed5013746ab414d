#!/usr/bin/env bats
# The fuzzers' seeds, and the inputs with which they once found a fault.

load helpers

@test "no kept input crashes or hangs a parser" {
    fuzzers=("$BUILD"/tests/*_fuzz)
    shopt -s nullglob
    for fuzzer in "${fuzzers[@]}"; do
        target=$(basename "$fuzzer" _fuzz)
        timeout 60 "$fuzzer" "$ROOT/tests/fuzz/inputs/$target"/* "$ROOT/tests/golden/$target"/*/*."$target"
    done
}
