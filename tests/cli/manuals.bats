#!/usr/bin/env bats
# The man pages tell the truth: they list the options of --help, and their examples run.

load helpers
load products

# The long options that head an item in the given pages.
documented_options() {
    grep -h '^\.It ' "$@" | sed 's/\\-/-/g; s/Fl Fl /Fl -/g' | grep -o 'Fl -[a-z0-9-]*' | sed 's/Fl /-/' | sort -u
}

# The commands under EXAMPLES: literal displays and .Dl lines.
examples() {
    awk '/^\.Sh/ { in_examples = $2 == "EXAMPLES" }
         /^\.Ed/ { in_display = 0 }
         in_examples && (in_display || sub(/^\.Dl /, ""))
         /^\.Bd -literal/ { in_display = 1 }' "$1" | sed 's/\\&//g; s/\\-/-/g; s/\\e/\\/g'
}

make_radar_samples() {
    mkdir series vv vh
    make-radar 64 64 s1-grd-vv.tiff Amplitude_VV looks=4 integer=1 gain=200 named=0
    make-radar 64 64 s1-slc-vv.tiff VV integer=1 gain=200 named=0
    make-radar 64 64 s1-slc-vh.tiff VH integer=1 gain=200 named=0
    for date in 1 2; do
        for band in vv vh; do make-radar 64 64 $band/$date.tif Intensity_${band^^} looks=4 seed=$date; done
    done
    make-radar 64 64 may.tif HH
    make-radar 64 64 june.tif VV
    make-radar 96 96 ifg.tif ifg left=128 named=0
    make-radar 96 96 wrapped.tif phase left=128 named=0
    make-radar 64 64 quad.tif HH,HV,VH,VV named=0
    make-radar 64 64 C3 C11,C12_real,C12_imag,C13_real,C13_imag,C22,C23_real,C23_imag,C33 looks=4
    make_dimap scene "$(dimap_band Intensity_VV float32 intensity)"
    make_safe S1A_IW_GRDH.SAFE grd VV
    cp june.tif july.tif
    cp s1-grd-vv.tiff series
}

# The files that examples may refer to.
make_samples() {
    make_radar_samples
    mkdir -p experiment/day2
    make-sample grey 96 64 1 "$SCRATCH/clean.tif" noisy.tif
    make-sample colour 96 64 1 "$SCRATCH/clean.png" photo.png
    cp photo.png thumbnail.png
    make-sample camera 256 192 4 "$SCRATCH/clean.tif" stack.tif
    make-sample scmos 256 192 5 dark.tif "$SCRATCH/scmos.tif"
    for name in a b day2/c; do cp stack.tif experiment/$name.tif; done
    echo "Stained on Monday." >experiment/notes.txt
    ! command -v ffmpeg || ffmpeg -nostdin -v error -f lavfi -i testsrc=64x48 -frames 3 -pix_fmt yuv420p in.mp4
}

@test "the man pages and --help list the same options" {
    for tool in "$BUILD"/bin/*; do
        page=$ROOT/man/${tool##*/}.1
        "$tool" --help | sed -nE 's/^  (-., |    )(--[a-z0-9-]+).*/\2/p' | sort >help
        documented_options "$page" "$ROOT/man/clpix.7" | comm -13 - help | sed "s|^|not in $page: |"
        documented_options "$page" | comm -23 - help | sed "s|^|not in $tool --help: |"
        cat help >>all-help
    done >differences
    sort -u all-help | comm -13 - <(documented_options "$ROOT/man/clpix.7") >>differences
    diff differences /dev/null
}

@test "the examples in the man pages run" {
    for page in "$ROOT"/man/*.[17]; do
        [[ $page != */b3d-mount.1 ]] || continue # b3d-mount.bats runs it, where FUSE works
        mkdir "$SCRATCH/${page##*/}"
        cd "$SCRATCH/${page##*/}"
        make_samples
        examples "$page" >"$SCRATCH/examples"
        [ -s "$SCRATCH/examples" ]
        if [ ! -e in.mp4 ] && grep -q ffmpeg "$SCRATCH/examples"; then
            echo "# skipped the video examples of ${page##*/}: ffmpeg is not installed" >&3
            sed -i '/ffmpeg/d' "$SCRATCH/examples"
        fi
        bash -ex -o pipefail "$SCRATCH/examples" </dev/null
    done
}

# completions WORD...: what bash offers for the last word of this command line.
completions() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _clpix "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "bash completes the options that a tool takes, and their choices" {
    # shellcheck source=packaging/completion.bash
    source "$ROOT/packaging/completion.bash"
    for tool in $TOOLS; do
        complete -p "$tool"
        fails_with 2 "the options are $(completions "$tool" --)" "$tool" --no-such-option
        [ "$(completions "$tool" --preset '')" = "fast default best paper" ]
        [ "$(completions "$tool" --device = a)" = "auto all" ]
        [ -z "$(completions "$tool" --files-from '')" ]
    done
}

@test "the commands in the README and the recipes run" {
    need_program ffmpeg
    need_program gdal_translate
    for page in "$ROOT/README.md" "$ROOT/docs/recipes.md"; do
        mkdir "$SCRATCH/${page##*/}"
        cd "$SCRATCH/${page##*/}"
        make_samples
        make-sample grey 160 128 1 "$SCRATCH/clean.tif" scene.tif
        ffmpeg -v error -y -f lavfi -i testsrc=96x64:5:1 -pix_fmt yuv420p clip.mp4
        awk '/^```/ { is_example = /sh$/; next } is_example' "$page" >"$SCRATCH/examples"
        [ -s "$SCRATCH/examples" ]
        bash -ex -o pipefail "$SCRATCH/examples" </dev/null
    done
}
