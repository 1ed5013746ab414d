#!/usr/bin/env bats
# b3d-mount, with real mounts.

load ../helpers
load b3d

PATH=$BUILD/mount:$PATH

prepare() {
    need_program b3d-mount
    mkdir -p in view
}

teardown() {
    ! mountpoint -q "$SCRATCH/work/view" || fusermount3 -uz "$SCRATCH/work/view"
    rm -rf "$SCRATCH"
}

# In the foreground, so that unmount() sees a crash or a sanitizer's report.
mount_mirror() {
    b3d-mount -f "$@" mirror view 3>&- &
    SERVER=$!
    until mountpoint -q view; do kill -0 $SERVER && sleep 0.02 || return; done
}

unmount() {
    fusermount3 -u view && wait $SERVER
}

listing() {
    find "$1" -mindepth 1 \( -type f -printf '%P %s %m %T@\n' -o -printf '%P %m\n' \) | sort
}

# bytes FILE OFFSET COUNT
bytes() {
    dd if="$1" iflag=skip_bytes,count_bytes skip="$2" count="$3" bs=64K status=none
}

@test "wrong usage is refused before anything is mounted" {
    mkdir in/below
    fails_with 2 "give the folder" b3d-mount in
    fails_with 1 "No such file" b3d-mount absent view
    fails_with 1 "is not a folder" b3d-mount in "$BATS_TEST_FILENAME"
    fails_with 2 overlaps b3d-mount in in/below
    fails_with 2 overlaps b3d-mount in/below in
    diff <(b3d-mount --help | grep -oE -- ' --[a-z-]+' | cut -c3- | sort) \
        <(grep '^\.It' "$ROOT/man/b3d-mount.1" | grep -oE 'Fl -[a-z-]+' | cut -c4- | sort)
}

# bats test_tags=fuse
@test "a mirror appears as its tree, to our tools and to ImageJ, and cannot be changed" {
    mkdir -p "in/day 1/empty" in/folder.b3d
    b3d-sample camera u16 90 70 1 8 "in/day 1/ä.tif"
    : >in/empty
    echo text | install -m640 /dev/stdin in/twice.b3d
    b3d-compress in -O mirror
    touch mirror/foreign.txt mirror/.b3d
    mount_mirror
    same_by listing in view
    diff -r in view
    fails_with 1 Read-only touch view/new
    fails_with 1 Read-only rm view/empty

    b3d-sample camera u16 90 70 1 3 packed.tif lzw
    b3d-compress --recode packed.tif -o mirror/recoded.tif.b3d
    lossy packed.tif -o mirror/lossy.tif.b3d
    b3d-compress -d mirror/lossy.tif.b3d -o lossy.tif
    same_pixels packed.tif view/recoded.tif
    same_pixels lossy.tif view/lossy.tif
    denoise "in/day 1/ä.tif" -o direct.tif
    denoise "view/day 1/ä.tif" -o mounted.tif
    cmp direct.tif mounted.tif
    ln -s "view/day 1/ä.tif" a.tif
    ln -s view/recoded.tif b.tif
    ln -s view/lossy.tif c.tif
    imagej_agrees a.tif b.tif c.tif
    unmount
}

# bats test_tags=fuse
@test "a damaged chunk is an I/O error for its bytes alone" {
    b3d-sample camera u16 1100 1000 1 3 in/x.tif
    b3d-compress in -O mirror
    flip mirror/x.tif.b3d $(($(wc -c <mirror/x.tif.b3d) / 2))
    head=$(b3d-compress -t mirror/x.tif.b3d 2>&1 | grep -oP 'byte \K[0-9]+')
    start=$(($(od -An -tu8 -j $((head + 32)) -N8 mirror/x.tif.b3d)))
    end=$((start + $(od -An -tu4 -j $((head + 20)) -N4 mirror/x.tif.b3d)))
    echo "no archive" >mirror/junk.b3d
    mount_mirror
    fails_with 1 "Input/output error" dd if=view/x.tif of=part bs=1M status=none
    head -c $start in/x.tif | cmp - part
    fails_with 1 "Input/output error" bytes view/x.tif $((end - 1)) 1
    bytes view/x.tif $end 9M | cmp - in/x.tif 0 $end
    fails_with 1 "Input/output error" cat view/junk
    unmount

    mount_mirror --page-cache
    fails_with 1 "Input/output error" dd if=view/x.tif of=part bs=1M status=none
    cmp -n "$(wc -c <part)" part in/x.tif
    bytes view/x.tif $((end + 65536)) 9M | cmp - in/x.tif 0 $((end + 65536))
    unmount
}

# bats test_tags=fuse
@test "many open files take few descriptors, and never another archive's bytes" {
    for i in {1..40}; do echo "file $i" >in/"$i"; done
    b3d-compress in -O mirror
    mkdir mirror/many
    (cd mirror/many && touch {1..3000}.b3d)
    mount_mirror
    find view/many -type f -printf '%f\n' | sort -n | diff - <(seq 3000)
    for i in {1..40}; do
        exec {fd}<view/"$i"
        fds+=("$fd")
        [ "$(head -c 5 <&$fd)" = "file " ]
    done
    at_most "$(find /proc/$SERVER/fd -lname '*.b3d' | wc -l)" 8
    [ "$(cat <&"${fds[1]}")" = 2 ]
    mv mirror/{3,1}.b3d
    fails_with 1 "Stale file handle" cat <&"${fds[0]}"
    [ "$(cat view/1)" = "file 3" ]
    for fd in "${fds[@]}"; do exec {fd}<&-; done
    seq 4 40 | xargs -P12 -I{} cmp in/{} view/{}
    unmount
}

# bats test_tags=fuse
@test "the example in the man page runs" {
    mkdir experiment
    b3d-sample camera u16 90 70 1 1 experiment/a.tif
    sed -n '/^\.Bd -literal/,/^\.Ed/{/^\./!p}' "$ROOT/man/b3d-mount.1" >example
    rmdir view
    bash -ex example 3>&-
    [ -s clean.tif ]
}
