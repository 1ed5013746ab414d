#!/usr/bin/env bats
# The comparisons that other tests rely on can fail.

bats_require_minimum_version 1.5.0
load ../cli/helpers
load ../cli/b3d-compress/b3d

@test "two failures are not the same, and neither are two empty outputs" {
    make-sample grey 8 8 1 a.tif b.tif
    touch empty
    same_pixels a.tif a.tif
    run ! same_pixels a.tif b.tif
    run ! same_pixels absent.tif absent.tif
    run ! holds_pages absent.tif a.tif 1 1
    run ! same_by cat empty empty
    run ! same_by cat a.tif absent absent
    run ! is_silent false
    run ! is_silent echo word
    run ! jq -e .field empty
    run ! jq -ne false
}

@test "what is not a number is within no bound" {
    at_least 2 1
    at_most 1 2
    run ! at_least 1 2
    for value in "" nan -nan null; do
        run ! at_least "$value" -1
        run ! at_most "$value" 1
    done
    run ! at_most inf 1
}
