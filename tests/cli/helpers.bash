# What every bats file loads. A test runs in an empty folder of its own, with the tools and the
# programs of tests/tools on PATH. A file that needs more set-up defines prepare().

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
BUILD=${CLPIX_BUILD:-$ROOT/build}
DATA=$ROOT/../shared/data
PATH=$BUILD/bin:$BUILD/tests:$PATH

setup() {
    SCRATCH=$(mktemp -d)
    mkdir "$SCRATCH/work" "$SCRATCH/tmp"
    export TMPDIR=$SCRATCH/tmp
    cd "$SCRATCH/work" || return
    if declare -F prepare >/dev/null; then prepare; fi
}

teardown() {
    cd / && chmod -R u+rwX "$SCRATCH" && rm -rf "$SCRATCH"
}

need_data() {
    [ -d "$DATA" ] || skip "../shared/data is absent"
}

need_program() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

need_oclgrind() {
    need_program oclgrind
    [[ $(ldd "$BUILD/bin/b3d-compress") != *libasan* ]] || skip "oclgrind and ASan both want to be loaded first"
}

# grind COMMAND...: runs it under oclgrind, and fails with 98 if that finds a fault. It can take one
# thread only, so a tool gets none beyond the one that awaits signals.
grind() {
    local status=0
    # shellcheck disable=SC2016 # for the inner shell
    oclgrind --data-races --log "$SCRATCH/ground" \
        sh -c 'FAULT="threads 1" LD_PRELOAD=$0:$LD_PRELOAD exec "$@"' "$BUILD/tests/faults.so" "$@" || status=$?
    head -20 "$SCRATCH/ground" | diff - /dev/null || return 98
    return $status
}

# fails_with STATUS TEXT COMMAND...: the command exits with STATUS and prints one line, which
# holds TEXT.
fails_with() {
    local wanted=$1 text=$2 said status=0
    shift 2
    said=$("$@" 2>&1) || status=$?
    echo "exit $status: $said"
    [[ $status == "$wanted" && $said == *"$text"* && $said != *$'\n'* ]]
}

# at_least VALUE FLOOR, for real numbers; "inf" is above all of them.
at_least() {
    echo "$1 should be at least $2"
    [ "$1" = inf ] || awk -v value="$1" -v floor="$2" \
        'BEGIN { exit !(value ~ /^-?[0-9.]/ && floor ~ /^-?[0-9.]/ && value + 0 >= floor + 0) }'
}

at_most() {
    at_least "$2" "$1"
}

# It fails if it has no result. jq 1.6 passes an empty input, even with -e.
jq() {
    local said status=0
    said=$(command jq "$@") || status=$?
    [ -n "$said" ] && printf '%s\n' "$said" && return $status
}

# same_by COMMAND... A B: the command succeeds on A and on B, and prints the same, which is not
# nothing. `cmp <(COMMAND A) <(COMMAND B)` would pass if both failed.
same_by() (
    set -o pipefail
    "${@:1:$#-2}" "${@: -2:1}" >"$SCRATCH/first" && "${@:1:$#-2}" "${@: -1}" >"$SCRATCH/second" &&
        [ -s "$SCRATCH/first" ] && diff "$SCRATCH/first" "$SCRATCH/second"
)

# is_silent COMMAND...: it succeeds and prints nothing.
is_silent() {
    local said status=0
    said=$("$@" 2>&1) || status=$?
    echo "exit $status: $said"
    [[ $status == 0 && -z $said ]]
}

# holds_only FOLDER [FILE...]: these are all the files below FOLDER, hidden ones too, in order.
holds_only() {
    local folder=$1
    shift
    diff <(find "$folder" ! -type d -printf '%P\n' | LC_ALL=C sort) <(printf '%s\n' "$@" | sed '/^$/d')
}

# Opens each file in ImageJ, and compares the samples with ours.
imagej_agrees() {
    local jar=/usr/share/java/ij.jar file
    [ -f "$jar" ] || skip "ImageJ is not installed"
    java -Djava.awt.headless=true -Duser.home="$PWD" -cp "$jar" \
        "$ROOT/tests/cli/ImagejDump.java" "$@" >imagej.txt
    cat imagej.txt
    for file; do
        recode "$file" | cmp - "$file.raw"
    done
}

# The quickest real run of a tool, for tests of what all tools share.
denoise() {
    bm3d-denoise --sigma 10 --preset fast "$@"
}

TOOLS=$(ls "$BUILD/bin")
export TOOLS

# The options of each tool's quickest real run on make-sample's grey images.
quick_options() {
    case $1 in
    bm3d-denoise) echo --preset fast --sigma 10 ;;
    nlsar-filter) echo --preset fast --input amplitude --looks 4 --quiet ;;
    *) echo --preset fast ;;
    esac
}

# quick TOOL ARGUMENT...
quick() {
    local options
    read -ra options < <(quick_options "$1")
    "$1" "${options[@]}" "${@:2}"
}

# make_archive FOLDER COUNT: that many small images, of several sizes, in two folders.
make_archive() {
    mkdir -p "$1/even" "$1/odd"
    for ((i = 0; i < $2; i++)); do
        make-sample grey $((48 + i)) 40 1 "$SCRATCH/clean.tif" "$1/$( ((i % 2)) && echo odd || echo even)/$i.tif"
    done
}
