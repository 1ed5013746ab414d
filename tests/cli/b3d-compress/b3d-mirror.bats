#!/usr/bin/env bats
# A folder of archives holds all of the folder that it was made from, and --compare says so only
# if deleting that folder loses nothing.

load ../helpers
load b3d

prepare() {
    mkdir -p exp/day exp/empty/deeper
    b3d-sample camera u16 50 40 2 1 exp/a.tif
    b3d-sample camera u16 60 30 1 2 exp/day/b.tif
    echo notes >exp/day/notes.txt
    echo hidden >exp/.hidden
    touch exp/nothing
}

modes() {
    find "$1" -type d -printf '%m %P\n' | sort -k2
}

# unprivileged COMMAND...: permissions count for it, even if root runs the tests.
unprivileged() {
    if [ "$(id -u)" = 0 ]; then setpriv --bounding-set -dac_override,-dac_read_search "$@"; else "$@"; fi
}

# refused TEXT [ORIGINALS ARCHIVES]: --compare names the fault and does not vouch for the archive.
refused() {
    local said status=0
    said=$(unprivileged timeout 100 b3d-compress -q --compare "${2:-exp}" "${3:-archive}" 2>&1) || status=$?
    echo "exit $status: $said"
    [[ $status == 1 && $said == *"$1"* && $said == *"keep the originals" ]]
}

@test "an experiment is archived, compared and restored whole" {
    b3d-compress exp/a.tif
    echo half >exp/.clpix-0123abcd.part
    ln -s day/notes.txt exp/link
    chmod 700 exp
    chmod 1777 exp/empty
    chmod 750 exp/day
    b3d-compress exp -O archive
    [ -s archive/a.tif.b3d.b3d ]
    [ "$(b3d-compress --compare exp/ archive)" = "8 identical, 0 recoded, 0 within the bound, 0 failed: every file is in the archive" ]
    (umask 077 && b3d-compress -d archive -O back)
    diff -r exp back
    same_by modes exp archive
    same_by modes exp back
}

@test "the closing line counts each kind of archive once" {
    for i in $(seq 30); do cp exp/a.tif "exp/$i.tif"; done
    b3d-compress exp -O archive
    lossy exp/day/b.tif -f -o archive/day/b.tif.b3d
    flip exp/17.tif 3000
    refused 17.tif
    [ "$(b3d-compress --compare exp archive 2>/dev/null)" = "33 identical, 0 recoded, 1 within the bound, 1 failed: keep the originals" ]
}

@test "--compare names whatever is missing, different or damaged" {
    b3d-compress exp -O whole
    for fault in "rm archive/.hidden.b3d:exp/.hidden" "rmdir archive/empty/deeper:exp/empty/deeper" \
        "rm -r archive:archive is missing" "flip archive/a.tif.b3d 2000:a.tif.b3d" \
        "cp archive/.hidden.b3d archive/day/notes.txt.b3d:notes.txt" \
        "cp archive/.hidden.b3d archive/nothing.b3d:nothing" "cp exp/a.tif archive/a.tif.b3d:a.tif.b3d"; do
        rm -rf archive
        cp -a whole archive
        ${fault%:*}
        refused "${fault#*:}"
    done
    rm archive/a.tif.b3d
    mkfifo archive/a.tif.b3d
    refused "not a regular file"
    cp whole/a.tif.b3d whole/spare.b3d
    b3d-compress --compare exp whole
}

@test "what an archive cannot hold fails both archiving and comparing" {
    for make in "mkfifo" "ln -s gone" "ln -s .." "ln -s odd" "ln -s /dev/null" "mkdir -m 0"; do
        $make exp/day/odd
        fails_with 1 exp/day/odd unprivileged b3d-compress -q exp -O archive --skip-existing
        refused exp/day/odd
        rm -d exp/day/odd
    done
    b3d-compress --compare exp archive
}

@test "an archive among the originals is not vouched for" {
    b3d-compress exp -O exp/day/archive
    ln -s exp/day/archive into
    for spelling in exp/day/archive into "$PWD/exp/../into/"; do refused "lost with them" exp "$spelling"; done
    (cd exp/day/archive && refused "lost with them" ../.. .)
    rm -r exp/day/archive
    b3d-compress exp -O exp
    for spelling in exp ./exp/ exp/day/..; do refused "lost with them" exp "$spelling"; done
}

@test "nor is one that links into the originals, or through them" {
    b3d-compress exp -O archive
    (cd exp && b3d-compress --compare . ../archive)
    mv archive/a.tif.b3d kept
    ln -s ../kept archive/a.tif.b3d
    b3d-compress --compare exp archive
    ln -sf ../exp/../kept archive/a.tif.b3d
    refused "a.tif.b3d lies among"
    ln -sf a.tif.b3d archive/a.tif.b3d
    refused "Too many levels"
    mv kept archive/a.tif.b3d

    rmdir archive/empty/deeper
    ln -s "$PWD/exp/empty/deeper" archive/empty/deeper
    refused "deeper lies among"
    ln -s exp/day/../../archive through
    refused "through lies among" exp through
}

@test "--compare takes two folders or two files, and all of a folder" {
    b3d-compress exp -O archive
    fails_with 2 "leave out --shard" b3d-compress --compare exp archive --shard 0/2
    fails_with 2 "one folder" b3d-compress --compare exp archive archive
    fails_with 2 "one folder" b3d-compress --compare exp <archive/a.tif.b3d
    fails_with 2 "two folders or two files" b3d-compress --compare exp/a.tif archive
    refused "not a folder" exp archive/a.tif.b3d
    fails_with 1 "found no input" b3d-compress --compare exp/empty archive/empty
    b3d-compress --compare exp/a.tif archive/a.tif.b3d
    b3d-compress --compare exp/a.tif < <(cat archive/a.tif.b3d)
}

@test "read-only folders are mirrored, by shards at once and on resuming" {
    for i in $(seq 40); do echo "$i" >"exp/day/$i"; done
    chmod -R a-w exp
    unprivileged b3d-compress exp -O archive --shard 0/3
    for options in --skip-existing -f; do
        for shard in 0 1 2; do
            unprivileged b3d-compress exp -O archive $options --shard $shard/3 &
            shards[shard]=$!
        done
        for shard in "${shards[@]}"; do wait "$shard"; done
        same_by modes exp archive
    done
    unprivileged b3d-compress -d archive -O back
    diff -r exp back
    same_by modes exp back
}

@test "a private folder's mirror is private from the start" {
    need_program strace
    chmod 700 exp exp/day
    ASAN_OPTIONS=detect_leaks=0 strace -qe trace=mkdir,mkdirat -o calls b3d-compress exp -O new/archive
    grep '"new/archive", 0700)' calls
    grep '"new/archive/day", 0700)' calls
    mkdir -m 755 vacant shared shared/theirs
    b3d-compress exp -O vacant
    fails_with 0 "shared: is open to more users" b3d-compress exp -O shared
    [ "$(stat -c %a vacant shared | xargs)" = "700 755" ]
}

@test "archiving a folder into itself twice does not archive the archives" {
    b3d-compress exp -O exp
    before=$(find exp | sort)
    b3d-compress exp -O exp --skip-existing
    b3d-compress exp -O ./exp/ -f
    [ "$(find exp | sort)" = "$before" ]
}

@test "--skip-existing fails an input that its archive no longer matches" {
    b3d-compress exp -O archive
    touch exp/a.tif
    is_silent b3d-compress exp -O archive --skip-existing
    for change in "flip exp/a.tif 3000" "truncate -s +1 exp/a.tif" "truncate -s -9 archive/a.tif.b3d" \
        "cp exp/day/notes.txt archive/a.tif.b3d"; do
        b3d-compress exp -O archive -f
        touch -r exp/a.tif earlier
        $change
        touch -r earlier "$(grep -o '[a-z]*/a.tif[.b3d]*' <<<"$change")"
        cp archive/a.tif.b3d before
        fails_with 1 a.tif b3d-compress exp -O archive --skip-existing
        cmp before archive/a.tif.b3d
    done
}

@test "--skip-existing decodes nothing for inputs that were not touched" {
    sleep 0.1 # the file system's clock moves in ticks
    b3d-compress exp -O archive
    b3d-compress exp -O archive --skip-existing --device 9:9
}
