#!/bin/bash
# Runs libFuzzer targets, each for SECONDS. `make fuzz` calls it with BUILD SECONDS TARGET...
# What makes one fail is left in BUILD/findings; once mended, it belongs in tests/fuzz/inputs.
set -euo pipefail
shopt -s nullglob
tests=$(cd "$(dirname "$0")/.." && pwd)
formats=$tests/../../shared/data/formats
build=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
status=0
for target in "${@:3}"; do
    corpus=$build/corpus/$target
    mkdir -p "$corpus" "$build/findings"
    seeds=("$tests"/fuzz/inputs/"$target"/* "$tests"/golden/"$target"/*/*."$target")
    [ "$target" != tiff ] || seeds+=("$formats"/{tiff,png}/* "$formats"/users/*.{tif,png})
    cp --no-preserve=mode --backup=numbered "${seeds[@]}" "$corpus"
    fuzz=("$build/tests/${target}_fuzz" "$corpus" -max_len=32768 -malloc_limit_mb=1024 -close_fd_mask=2
        -verbosity=0 -artifact_prefix="$build/findings/$target-")
    # The seeds run first with a long limit, so that compiling a kernel is not taken for a hang.
    "${fuzz[@]}" -runs=0 -timeout=600 &&
        "${fuzz[@]}" -max_total_time="$2" -timeout=10 -print_final_stats=1 || status=1
done
exit $status
