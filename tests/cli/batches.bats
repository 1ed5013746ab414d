#!/usr/bin/env bats
# Many inputs in one process: walks, lists and shards.

load helpers

prepare() {
    mkdir -p in/day2
    make-sample grey 24 16 1 in/a.tif in/b.tif
    make-sample colour 20 12 1 "$SCRATCH/clean.png" in/day2/c.png
}

@test "a folder is mirrored, each output as if it were alone" {
    denoise in -O out/new
    holds_only out/new a.tif b.tif day2/c.png
    denoise in/b.tif | cmp - out/new/b.tif
    denoise in/day2/c.png | cmp - out/new/day2/c.png
}

@test "a walk names what is not an image, and knows images by their content" {
    echo notes >in/notes.txt
    echo "Mac OS X" >in/._a.tif
    mv in/b.tif in/b.001
    run denoise in -O out
    [ "$status" = 0 ]
    [[ ${lines[0]} == *"in/._a.tif: skipped"* && ${lines[1]} == *"in/notes.txt: skipped"* ]]
    holds_only out a.tif b.001 day2/c.png
    is_silent denoise in -O out -fq
}

@test "a damaged image fails the run, and the rest is done" {
    : >in/a.tif
    fails_with 1 in/a.tif denoise in -O out
    holds_only out b.tif day2/c.png
}

@test "a walk leaves out the output folder" {
    denoise in -O in/out
    denoise in -O in/out -f
    holds_only in/out a.tif b.tif day2/c.png
}

@test "finding no input is a failure, but an empty shard is not" {
    mkdir none
    for tool in $TOOLS; do
        fails_with 1 "found no input" quick "$tool" -q none -O out
        fails_with 1 "found no input" quick "$tool" -q --files-from /dev/null -O out
        [ ! -e out ]
        quick "$tool" in -O "$SCRATCH/out" --shard 1/1000000
    done
    fails_with 1 "found no input" b3d-compress -tq in
    fails_with 1 "found no input" fractal-encode -tq in
}

@test "a JPEG becomes a PNG" {
    need_data
    cp "$DATA/formats/users/grey.jpg" in/photo.JPG
    denoise in/photo.JPG -O out
    holds_only out photo.png
}

@test "inputs that would share an output are refused before any work, in every shard" {
    cp in/a.tif in/day2/b.tif
    fails_with 2 "both in/b.tif and in/day2/b.tif" denoise in/a.tif in/b.tif in/day2/b.tif -O out
    cp in/a.tif in/day2/c.tif
    for shard in 0/2 1/2; do
        fails_with 2 out/day2/c.png denoise in -O out --format png --shard $shard
    done
    [ ! -e out ]
}

@test "--skip-existing finishes an interrupted batch" {
    mkdir out
    echo finished >out/a.tif
    denoise in -O out --skip-existing
    holds_only out a.tif b.tif day2/c.png
    [ "$(cat out/a.tif)" = finished ]
}

@test "shards cover every input once, however the folder is spelt" {
    for i in 1 2 3 4 5 6 7 8 9; do cp in/a.tif in/day2/$i.tif; done
    denoise in -O out --shard 0/3
    [ "$(find out -type f | wc -l)" -lt 12 ]
    denoise ./in/ -O out --shard 1/3
    denoise "$PWD/in" -O out --shard 2/3
    [ "$(find out -type f | wc -l)" = 12 ]
}

@test "a list may be saved with any line ends, a byte order mark and blank lines" {
    for list in 'in/a.tif \n\t in/b.tif' '\xef\xbb\xbfin/a.tif\r\n\r\n \r\nin/b.tif\r\n' 'in/a.tif\rin/b.tif\r'; do
        printf %b "$list" | denoise --files-from - -O out
        holds_only out a.tif b.tif
        rm -r out
    done
}

@test "a list that cannot be used is named, with the reason" {
    fails_with 2 "list: cannot open" denoise --files-from list -O out
    fails_with 2 "in: cannot read" denoise --files-from in -O out
    echo in/a.tif | iconv -t UTF-16 >list
    fails_with 2 UTF-16 denoise --files-from list -O out
    printf 'in/gone.tif\nin/a.tif\n' >list
    fails_with 1 in/gone.tif denoise --files-from list -O out
    holds_only out a.tif
}

@test "names may hold any bytes, and --stats stays JSON" {
    names=('two words.tif' $'line\nbreak.tif' '-dash.tif' $'5\xb5m.tif' '"%s\.tif')
    for name in "${names[@]}"; do cp in/a.tif "./$name"; done
    printf '%s\0' "${names[@]}" | denoise --files-from - -0 -O out --stats 2>stats.json
    for name in "${names[@]}"; do [ -s "out/$name" ]; done
    jq -se 'map(.input) == ["two words.tif", "line\nbreak.tif", "-dash.tif", "5\\xb5m.tif", "\"%s\\.tif"]' stats.json
    denoise -o out.tif -- -dash.tif
    fails_with 1 'gone?too.tif' denoise $'gone\ntoo.tif' -O out
}

@test "open files do not pile up" {
    for i in $(seq 60); do cp in/a.tif "in/$i.tif"; done
    ulimit -n 40
    denoise in -O out
    [ "$(find out -type f | wc -l)" = 63 ]
}

@test "small files side by side give the bytes and messages of one at a time" {
    make_archive archive 14
    echo "not an image" | tee archive/even/2.tif archive/odd/5.tif >archive/odd/7.tif
    for tool in $TOOLS; do
        # This budget has room for one input at a time.
        run quick "$tool" archive -O alone --memory 150M
        expected="$status $output"
        run quick "$tool" archive -O together
        [ "$status $output" = "$expected" ]
        diff -r alone together
        [ "$(find together -type f | wc -l)" -ge 11 ]
        rm -r alone together
    done
}

@test "GNU parallel, stopped and run again, does every file once" {
    make_archive archive 12
    for tool in $TOOLS; do
        task="$tool $(quick_options "$tool") archive -O out --skip-existing --stats --shard {}/3"
        run parallel --will-cite -j2 "[ {} != 1 ] || export FAULT='signal 15' LD_PRELOAD=$BUILD/tests/faults.so; $task" ::: 0 1 2
        [ "$status" = 1 ]
        echo "$output" >log
        parallel --will-cite -j2 "$task" ::: 0 1 2 2>>log
        quick "$tool" archive -O plain
        diff -r out plain
        grep '^{' log | jq -se 'map(select(.status == "done").input) | length == 12 and (unique | length) == 12'
        rm -r out plain
    done
}

@test "numbers parse alike in a locale with a decimal comma" {
    localedef -i de_DE -f UTF-8 "$SCRATCH/de_DE.UTF-8" || skip "the locales package is not installed"
    denoise --strength 0.5 in/a.tif -o plain.tif
    export LOCPATH=$SCRATCH
    [ "$(env LC_ALL=de_DE.UTF-8 locale decimal_point)" = , ]
    env LC_ALL=de_DE.UTF-8 bm3d-denoise --sigma 10 --preset fast --strength 0.5 in/a.tif -o german.tif --stats 2>stats.json
    cmp plain.tif german.tif
    jq -e '.seconds > 0' stats.json
}
