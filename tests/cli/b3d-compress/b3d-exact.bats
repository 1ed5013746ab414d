#!/usr/bin/env bats
# b3d-compress by default: any file comes back byte for byte, or the run fails.

load ../helpers
load b3d

# comes_back FILE...: by name, and through pipes.
comes_back() {
    for file; do
        echo "$file"
        b3d-compress -q "$file" -o "$SCRATCH/archive.b3d" -f
        b3d-compress -dc "$SCRATCH/archive.b3d" | cmp - "$file"
        b3d-compress --compare "$file" "$SCRATCH/archive.b3d" >/dev/null
        # shellcheck disable=SC2002 # a pipe, not a file
        cat "$file" | b3d-compress -q | cmp - "$SCRATCH/archive.b3d"
    done
}

@test "compressed images, broken ones and other files come back, from a pipe too" {
    b3d-sample camera u16 90 70 1 3 packed.tif lzw
    make-sample colour 40 30 1 clean.png noisy.png
    head -c 500 packed.tif >broken.tif
    head -c 300 noisy.png >broken.png
    { printf ZISRAWFILE && seq 100000; } >scan.czi
    touch empty
    comes_back packed.tif noisy.png broken.tif broken.png scan.czi empty
    b3d-compress -c /proc/version | b3d-compress -d | cmp - /proc/version
}

@test "a JPEG too large for the memory comes back, with the same archive at any budget" {
    need_program ffmpeg
    ffmpeg -v error -f lavfi -i color=gray:8000x6000 -frames:v 1 large.jpg
    comes_back large.jpg
    is_silent b3d-compress --memory 1M large.jpg
    cmp large.jpg.b3d "$SCRATCH/archive.b3d"
    b3d-compress -l large.jpg.b3d | grep "1 page of 8000x6000"
}

@test "every sample file comes back" {
    need_data
    for folder in formats cases/archive; do
        b3d-compress -q "$DATA/$folder" -O "archives/$folder"
        b3d-compress -d "archives/$folder" -O "out/$folder"
        diff -r "$DATA/$folder" "out/$folder"
    done
    comes_back "$DATA"/cases/archive/odd/*
}

@test "a run that stored compressed images says so once" {
    mkdir in
    for i in 1 2 3 4 5 6; do b3d-sample camera u16 60 40 1 2 in/$i.tif lzw; done
    b3d-sample camera u16 60 40 1 2 in/plain.tif
    fails_with 0 "6 compressed TIFF or PNG files were stored as they are; --recode" b3d-compress in -O out
    is_silent b3d-compress in/plain.tif
    b3d-compress -d --pages 1 out/1.tif.b3d -o page.tif
    holds_pages page.tif in/1.tif 1 1
}

@test "the whole frames of an aborted stack are coded as pixels" {
    b3d-sample camera u16 200 200 1 6 whole.tif
    head -c 350000 whole.tif >aborted.tif
    fails_with 0 "not all of it as pixels: the file is truncated" b3d-compress aborted.tif
    b3d-compress -l aborted.tif.b3d | grep "4 pages of 200x200"
    b3d-compress -dc aborted.tif.b3d | cmp - aborted.tif
    b3d-compress -d --pages 2-3 aborted.tif.b3d -o pages.tif
    holds_pages pages.tif whole.tif 2 3
    at_least "$(stat_of ratio -c aborted.tif)" "$(stat_of 'ratio * 0.85' -c whole.tif)"
}

@test "so are those of an ImageJ stack with one directory" {
    need_data
    stack=$DATA/formats/users/imagej_single_ifd.tif
    head -c $(($(wc -c <"$stack") - 5000)) "$stack" >aborted.tif
    comes_back aborted.tif
    b3d-compress -d --pages 3 "$SCRATCH/archive.b3d" -o page.tif
    holds_pages page.tif "$stack" 3 3
}

@test "--compare notices any byte, whatever the archive's kind" {
    b3d-sample camera u16 60 40 1 2 plain.tif
    b3d-sample camera u16 60 40 1 2 packed.tif lzw
    seq 1000 >notes
    for case in 'b3d-compress plain.tif' 'b3d-compress packed.tif' 'b3d-compress notes' \
        'b3d-compress packed.tif --recode' 'lossy plain.tif' 'lossy packed.tif'; do
        read -r _ name _ <<<"$case"
        cp "$name" file
        echo tail >>file
        ${case/$name/file} -qf
        b3d-compress --compare file file.b3d
        flip file $(($(wc -c <file) - 2))
        run b3d-compress --compare file file.b3d
        [[ $status == 1 && $output == *"file: differs from file.b3d"* ]]
        echo more >>file
        fails_with 1 "bytes, not" b3d-compress --compare file file.b3d
    done
}

@test "an input that is changed or replaced while it is read is an error" {
    append() { echo more >>a.tif; }
    replace() { cp -p a.tif new.tif && mv new.tif a.tif; }
    overwrite() { touch -r a.tif stamp && flip a.tif 1000 && touch -r stamp a.tif; }
    mkfifo pipe
    for change in append replace overwrite; do
        rm -f a.tif
        b3d-sample random u16 400 400 1 1 a.tif
        # The pipe opens after the input, and holds the tool up until it is read.
        { $change && cat >cut.b3d; } <pipe &
        fails_with 1 "changed or was replaced while it was being read" b3d-compress a.tif -o pipe
        wait $!
        fails_with 1 truncated b3d-compress -t cut.b3d
    done
}
