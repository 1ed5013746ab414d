#!/usr/bin/env bats
# The .frac format: old files, codes that no encoder writes, damage, and other devices.

load ../helpers
load fractal

@test "the golden files of every version still decode to the same samples" {
    golden_files_decode
}

@test "random valid codes decode as the manual says" {
    for seed in {10..21}; do
        echo "seed $seed"
        frac-forge "$seed" forged.frac
        decodes_as_the_manual_says forged.frac
    done
}

@test "a grid of more domains than its tree has leaves decodes as the manual says" {
    frac-sample 1040 1024 1 mono | fractal-encode --preset paper --prune 0.3 -o large.frac
    decodes_as_the_manual_says large.frac
}

@test "every changed byte and every cut is an error, and leaves no output" {
    frac-sample 9 9 2 mono | fractal-encode --quality 10 -o whole.frac
    mkdir bad
    for ((i = 0; i < $(wc -c <whole.frac); i++)); do
        head -c $i whole.frac >bad/cut-$i.frac
        { head -c $i whole.frac && tail -c +$((i + 1)) whole.frac | head -c 1 | LC_ALL=C tr '\0-\377' '\1-\377\0' &&
            tail -c +$((i + 2)) whole.frac; } >bad/changed-$i.frac
    done
    cat whole.frac whole.frac >bad/longer.frac
    for mode in -t -l "-d -O out"; do
        read -ra words <<<"$mode"
        run fractal-encode "${words[@]}" bad
        [ "$status" = 1 ]
        [ "$(grep -cE 'damaged|truncated' <<<"$output")" = "$(find bad -type f | wc -l)" ]
    done
    holds_only out
    fails_with 1 "of format version 3" fractal-encode -t bad/changed-4.frac
}

@test "a changed code with right checksums is refused, or decodes as the manual says" {
    frac-sample 70 40 5 420jpeg | fractal-encode -o video.frac
    frac-sample 50 40 1 4 in.png
    fractal-encode in.png -o image.frac
    refused=0
    for seed in {1..8}; do
        for kind in video image; do
            frac-forge "$seed" $kind.frac changed.frac
            run fractal-encode -t changed.frac
            echo "$kind, seed $seed: $output"
            [ "$status" -le 1 ]
            if [ "$status" = 0 ]; then decodes_as_the_manual_says changed.frac; else refused=$((refused + 1)); fi
        done
    done
    [ $refused -gt 0 ]
    [ $refused -lt 16 ]
}

@test "the GPU's schedule gives the same bytes" {
    make_inputs 300 70
    everything gpu env CLPIX_SCHEDULE=gpu
    diff -r cpu gpu
}

# bats test_tags=oclgrind
@test "the kernels are clean under oclgrind, whose portable code gives the same bytes" {
    need_oclgrind
    make_inputs 18 17
    for schedule in cpu gpu; do
        CLPIX_SCHEDULE=$schedule everything oclgrind-$schedule grind
        diff -r cpu oclgrind-$schedule
    done
}
