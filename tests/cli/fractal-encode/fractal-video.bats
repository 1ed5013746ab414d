#!/usr/bin/env bats
# fractal-encode on video.

load ../helpers
load fractal

@test "every layout and preset keeps its tags, decodes as the manual says, and does not drift" {
    for sample in "1 1 3 420jpeg default" "75 51 9 420jpeg default" "64 40 5 422 fast" "35 66 5 444 best" \
        "50 50 5 mono default" "70 38 5 422 paper" "5 9 3 420jpeg paper"; do
        read -r width height frames layout preset <<<"$sample"
        frac-sample "$width" "$height" "$frames" "$layout" >in.y4m
        said=$(field '.psnr // 999' --preset "$preset" in.y4m)
        decodes_as_the_manual_says in.y4m.frac
        same_by head -1 in.y4m "$SCRATCH/decoded"
        grep -aq 'FRAME XNOTE=second$' "$SCRATCH/decoded"
        measured=$(video_psnr in.y4m "$SCRATCH/decoded")
        near "${measured/inf/999}" "$said" 0.001
        at_least "$measured" 26
    done
}

@test "pipes, the budget and the number of devices do not show in the result" {
    frac-sample 192 144 30 420jpeg 13 >in.y4m
    fractal-encode --keyint 20 in.y4m
    fractal-encode -d in.y4m.frac
    fractal-encode --keyint 20 --memory 1M < <(cat in.y4m) | cmp - in.y4m.frac
    fractal-encode -d --memory 1M < <(cat in.y4m.frac) | cmp - in.lossy.y4m
    fractal-encode --keyint 7 --bpp 0.5 in.y4m -o one.frac
    POCL_DEVICES="pthread pthread" fractal-encode --device 0:0,0:1 --keyint 7 --bpp 0.5 -c in.y4m | cmp - one.frac
}

@test "key frames come at --keyint and at cuts, and a pan costs little" {
    frac-sample 192 144 12 420jpeg >pan.y4m
    holds '.frames == 12 and .key_frames == 3' --keyint 5 pan.y4m
    holds '.key_frames == 12 and .modes.motion.area + .modes.skip.area == 0' --keyint 1 pan.y4m
    holds ".key_frames == 1 and .bytes_out < $(wc -c <pan.y4m.frac) / 3 and .modes.motion.area > 0 and .modes.skip.area > 0.3" pan.y4m
    frac-sample 192 144 12 420jpeg 4 >cuts.y4m
    holds '.key_frames == 3' cuts.y4m
    [[ $(fractal-encode -l cuts.y4m.frac) == *"12 frames (3 key) of 192x144 4:2:0"* ]]
}

@test "a fade costs no more than the scene itself, and decodes as the manual says" {
    need_program ffmpeg
    frac-sample 128 96 12 420jpeg >scene.y4m
    ffmpeg -v error -i scene.y4m -vf fade=out:0:12 fade.y4m
    psnr=$(field .psnr scene.y4m)
    holds ".bytes_out < $(wc -c <scene.y4m.frac) and .psnr > $psnr" fade.y4m
    decodes_as_the_manual_says fade.y4m.frac
}

@test "a still scene gets a finer key frame than one that moves" {
    frac-sample 96 80 16 420jpeg >pan.y4m
    frac-sample 96 80 1 420jpeg >one.y4m
    { cat one.y4m && for _ in {1..15}; do tail -n +2 one.y4m; done; } >still.y4m
    holds ".psnr > $(field .psnr pan.y4m) + 4" still.y4m
}

@test "--bpp and --psnr land in their ranges, over cuts and short last groups" {
    frac-sample 128 96 25 420jpeg 10 >in.y4m
    for keyint in 1 12 48; do
        for bpp in 0.4 1.5; do
            holds ".target_met and 8 * .bytes_out / .pixels / $bpp <= 1 and .bpp / $bpp >= 0.9" --bpp $bpp --keyint $keyint in.y4m
        done
        holds '.target_met and .psnr >= 36 and .psnr <= 36.2' --psnr 36 --keyint $keyint in.y4m
    done
}

@test "the paper's preset codes only what has changed, and --prune trades speed for quality" {
    frac-sample 96 80 1 420jpeg >one.y4m
    { cat one.y4m && for _ in 1 2 3; do tail -n +2 one.y4m; done; } >still.y4m
    holds '.modes.skip.area > 0.6 and .modes.residual.area + .modes.motion.area == 0' --preset paper still.y4m
    holds ".psnr > $(field .psnr --preset paper --prune 0.5 one.y4m) + 0.5" --preset paper --prune 1 one.y4m
}

@test "a video at another scale follows the one at its own, to the last frame" {
    frac-sample 96 64 20 mono >in.y4m
    fractal-encode in.y4m
    fractal-encode -d in.y4m.frac -o own.y4m
    fractal-encode -d --scale 2 in.y4m.frac -o large.y4m
    [[ $(head -1 large.y4m) == "YUV4MPEG2 W192 H128 F30000:1001 Ip A128:117 Cmono"* ]]
    fractal-encode --quality 100 -c large.y4m | fractal-encode -d --scale 0.5 -o back.y4m
    at_least "$(video_psnr own.y4m back.y4m)" 42
}

@test "a small video comes from a coarser grid only if no frame refers to another" {
    frac-sample 64 48 6 mono >in.y4m
    fractal-encode in.y4m
    shrinks in.y4m.frac 0.5 restore 53
    fractal-encode -f --keyint 1 in.y4m
    shrinks in.y4m.frac 0.5 add_coarse_residual 45
    for keyint in 1 2; do
        frac-sample 72 40 1 420jpeg | fractal-encode --quality 100 --keyint $keyint |
            fractal-encode -d --scale 0.25 -o $keyint.y4m
    done
    at_least "$(video_psnr 1.y4m 2.y4m)" 48
}

@test "a truncated code gives a pipe its whole groups, and leaves no file" {
    frac-sample 40 40 10 mono | fractal-encode --keyint 4 -o whole.frac
    fractal-encode -dc whole.frac >whole.y4m
    fails_with 1 truncated fractal-encode -d -o out.y4m < <(head -c -9 whole.frac)
    holds_only . whole.frac whole.y4m
    { fractal-encode -dc < <(head -c -9 whole.frac) || true; } >part.y4m
    [ "$(grep -ac FRAME part.y4m)" = 8 ]
    cmp -n "$(wc -c <part.y4m)" part.y4m whole.y4m
}

@test "frames become pages, and pages frames" {
    frac-sample 48 32 3 3 in.tif
    fractal-encode --quality 100 -c in.tif | fractal-encode -d -o frames.y4m
    fractal-encode --quality 100 -c frames.y4m | fractal-encode -d --type u16 -o pages.tif
    [ "$(recode -p pages.tif | grep -c '^48 32 3 u16')" = 3 ]
    at_least "$(psnr in.tif pages.tif)" 47
    frac-sample 48 32 1 4 alpha.png
    fractal-encode alpha.png
    fails_with 1 "without alpha; choose TIFF or PNG" fractal-encode -d alpha.png.frac -o alpha.y4m
}

@test "limited-range frames become the RGB that ffmpeg makes of them" {
    need_program ffmpeg
    frac-sample 64 48 1 422 | fractal-encode -o in.frac
    fractal-encode -d in.frac -o ours.png
    fractal-encode -dc in.frac | ffmpeg -v error -i - -sws_flags bilinear+full_chroma_int+accurate_rnd theirs.png
    at_least "$(psnr theirs.png ours.png)" 35
}

@test "a video that is huge or cut short is refused, and an empty one kept" {
    fails_with 1 "past the limit" fractal-encode -o out.frac <<<"YUV4MPEG2 W16000 H16000"
    frac-sample 40 40 3 420jpeg | head -c -9 >short.y4m
    fails_with 1 "truncated after 2 whole frames" fractal-encode short.y4m
    holds_only . short.y4m
    [ "$(fractal-encode <<<"YUV4MPEG2 W8 H8 It" | tee empty.frac | fractal-encode -d)" = "YUV4MPEG2 W8 H8 It" ]
    fails_with 1 "interlaced" fractal-encode -d --scale 2 empty.frac -o out.y4m
}

@test "the quality floors hold, and cuts cause no collapse" {
    need_data
    holds '.bpp <= 0.25 and .psnr_luma >= 37' --bpp 0.25 "$DATA/video/city.y4m" -o out.frac
    holds '.psnr_luma >= 30.9' --preset paper "$DATA/video/city.y4m" -o out.frac
    holds '.key_frames == 3 and .target_met and .psnr_luma >= 40.3' --bpp 0.25 "$DATA/video/cuts_cif.y4m" -o out.frac
    fractal-encode -d out.frac -o out.y4m
    frame() { head -1 "$1" && tail -c $(((21 - $2) * 152070)) "$1" | head -c 152070; }
    for index in 0 6 7 8 13 14 15 20; do
        frame "$DATA/video/cuts_cif.y4m" $index >wanted.y4m
        frame out.y4m $index >got.y4m
        at_least "$(video_psnr wanted.y4m got.y4m)" "$(jq '.psnr - 3' stats.json)"
    done
}
