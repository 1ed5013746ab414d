#!/usr/bin/env bats
# The scripts with which CI guards the layout, the cores and the tests.

load ../cli/helpers

PATH=$BATS_TEST_DIRNAME:$PATH

make_tree() {
    for folder in cl common/{base,image/{png,tiff},opencl,tiling,noise,cli} {one,two,b3d-compress}/core tests; do
        mkdir -p "$folder"
        touch "$folder/a.h" "${folder%/core}/a.h"
    done
}

# including FILE NAME: checks a tree in which the file has this one include.
including() {
    local status=0
    echo "#include $2" >"$1"
    layout.sh cl common one two b3d-compress tests || status=$?
    rm "$1"
    return $status
}

@test "includes that point down pass" {
    make_tree
    for name in a.h one/core/a.h cli/a.h noise/a.h image/png/a.h base/a.h cl/a.h; do
        including one/main.c "\"$name\""
    done
    including one/core/b.c '"tiling/a.h"'
    including common/noise/b.c '"opencl/a.h"'
    including common/image/tiff/b.c '<tiffio.h>'
    including b3d-compress/core/b.c '"image/tiff/a.h"'
    including tests/b.c '"two/a.h"'
}

@test "includes that point up, sideways or into TIFF fail" {
    make_tree
    while read -r file name why; do
        fails_with 1 "$file:1: ${name:1:-1}: $why" including "$file" "$name"
    done <<<'one/core/b.c "cli/a.h" core may not include cli
             one/core/b.c <cli/a.h> core may not include cli
             one/core/b.h "one/a.h" core may not include glue
             one/core/b.cl "../a.h" core may not include glue
             one/main.c "two/core/a.h" it belongs to two
             common/cli/b.c "one/core/a.h" it belongs to one
             common/noise/b.c "cli/a.h" noise may not include cli
             common/noise/b.c "tiling/a.h" noise may not include tiling
             common/opencl/b.c "image/png/a.h" opencl may not include image
             common/base/b.c "common/opencl/a.h" base may not include opencl
             cl/b.h "base/a.h" cl may not include base
             one/main.c "tests/a.h" glue may not include tests
             one/main.c <tiff.h> only
             common/image/png/b.c "image/tiff/a.h" only'
}

@test "a folder of 31 files fails, and so does a file outside the layers" {
    make_tree
    touch tests/{2..30}
    layout.sh tests
    touch tests/31 common/b.c
    fails_with 1 "tests: holds over 30" layout.sh tests
    fails_with 1 "common/b.c: lies in no layer" layout.sh common
}

# core_of SOURCE
core_of() {
    printf '#include <signal.h>\n#include <stdlib.h>\n%s\n' "$1" | cc -O2 -fPIC -xc -c - -o core.o && cores.sh core.o
}

@test "a core may hold constants, but no state, and leaves the process alone" {
    core_of 'const char *const names[] = { "a" };'
    for source in 'int n;' 'int n = 1;' '_Thread_local int n;' 'const char *names[] = { "a" };' \
        'int f(void) { static int n; return n++; }'; do
        fails_with 1 "no writable static data" core_of "$source"
    done
    for call in 'setenv("A", "", 0)' 'signal(SIGINT, SIG_IGN)' 'sigaction(SIGINT, 0, 0)'; do
        fails_with 1 "environment and signals" core_of "void f(void) { $call; }"
    done
}

@test "a skipped test of bats or cmocka fails the run, and so does a failed one" {
    for body in true skip false; do
        printf '@%s "a" { %s; }\n' test $body >$body.bats
    done
    no-skips.sh bats true.bats
    run no-skips.sh bats false.bats
    [ "$status" = 1 ]
    echo '#include "assertions.h"
        static void a(void **state) { skip(); }
        int main(void) { struct CMUnitTest all[] = { cmocka_unit_test(a) }; return cmocka_run_group_tests(all, 0, 0); }' |
        cc -I"$ROOT/tests/unit" -xc - -o skips -lcmocka
    for command in "bats skip.bats" ./skips; do
        $command >/dev/null 2>&1
        # shellcheck disable=SC2086 # a command and its argument
        run no-skips.sh $command
        [[ $status == 1 && $output == *"were skipped"* ]]
    done
}

@test "assert_near fails on NaN, and on a difference that a float would lose" {
    echo '#include "assertions.h"
        #include <stdlib.h>
        int main(int argc, char **argv) { assert_near(atof(argv[1]), 1, 1e-12); }' |
        cc -I"$ROOT/tests/unit" -xc - -o near -lcmocka
    ./near 1
    for value in nan 1.000000001; do
        run ./near $value
        [[ $status != 0 && $output == *"not within"* ]]
    done
}
