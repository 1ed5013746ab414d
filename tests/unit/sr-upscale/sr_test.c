/* sr_test.c: sr-upscale's core on arrays: against the plain reference, and what it promises. */
#include "sr_cases.h"

#include <limits.h>
#include <math.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Starts a case: a scene from 0 to 255, with some noise so that no two patches tie. */
static void draw(int width, int height, int channels, int new_width, int new_height)
{
    from = to = (struct page){ .width = width,
                               .height = height,
                               .channels = channels,
                               .type = SAMPLE_F32,
                               .is_rgb = channels >= 3,
                               .alpha = channels == 4 ? 3 : -1 };
    assert_int_equal(sr_resize_page(&to, new_width, new_height, "scene"), 0);
    assert_true(samples_of(&to) <= MOST_SAMPLES);
    unsigned short noise[] = { 1, 2, 3 };
    for (int i = 0; i < samples_of(&from); i++) {
        const int x = i / channels % width, y = i / channels / width;
        input[i] = (float)((250 - 50 * (i % channels)) * simulated_scene(2 * x + 150, 2 * y + 9) +
                           0.5 * random_gaussian(noise) + 2);
    }
}

static void enlarge(enum preset preset)
{
    enlarge_in(SCHEDULE_CPU, preset);
}

static double mean_of(const float *values, const struct page *page)
{
    double sum = 0;
    for (int i = 0; i < samples_of(page); i++)
        sum += values[i];
    return sum / samples_of(page);
}

static void lanczos_into_other(void)
{
    const struct sr_array array = sr_array_read(input, from.width, from.height, 1);
    sr_array_write(sr_array_resize(array, to.width, to.height, LANCZOS), other, 1);
    sr_arrays_free();
}

/* Floats differ from doubles by about 0.0001 here. The rest allows for a near tie that turns. */
static void kernels_agree_with_the_reference(void **state)
{
    (void)state;
    static const struct {
        enum preset preset;
        int channels, from[2], to[2];
    } cases[] = {
        { PRESET_FAST, 1, { 211, 23 }, { 422, 46 } },
        { PRESET_FAST, 3, { 45, 38 }, { 135, 114 } },
        { PRESET_FAST, 1, { 40, 3 }, { 320, 24 } },
        { PRESET_DEFAULT, 1, { 83, 61 }, { 166, 122 } },
        { PRESET_DEFAULT, 1, { 50, 41 }, { 50, 97 } },
        { PRESET_DEFAULT, 1, { 64, 33 }, { 71, 37 } },
        { PRESET_DEFAULT, 1, { 3, 17 }, { 24, 136 } },
        { PRESET_BEST, 1, { 47, 40 }, { 71, 60 } },
        { PRESET_PAPER, 1, { 70, 45 }, { 140, 90 } },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        draw(cases[i].from[0], cases[i].from[1], cases[i].channels, cases[i].to[0], cases[i].to[1]);
        sr_reference(other, cases[i].to, input, cases[i].from, cases[i].channels,
                     &sr_presets[cases[i].preset], NULL);
        for (int schedule = SCHEDULE_CPU; schedule <= SCHEDULE_GPU; schedule++) {
            enlarge_in(schedule, cases[i].preset);
            assert_at_most(rms_difference(1, 0), 0.02);
        }
    }
}

/* Puts the scene through a JPEG file. Up to quality 90 its colour is subsampled. */
static struct reader *open_as_jpeg(int quality)
{
    static uint8_t bytes[MOST_SAMPLES];
    for (int i = 0; i < samples_of(&from); i++)
        bytes[i] = (uint8_t)lrintf(fminf(input[i], 255));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sr_test-%d.jpg", P_tmpdir, (int)getpid());
    assert_true(stbi_write_jpg(path, from.width, from.height, from.channels, bytes, quality));
    struct reader *reader = reader_open(path, AMPLE_MEMORY);
    unlink(path);
    assert_non_null(reader);
    assert_int_equal(
        reader_read(reader, 0, (struct region){ 0, 0, from.width, from.height }, bytes), 0);
    for (int i = 0; i < samples_of(&from); i++)
        input[i] = bytes[i];
    return reader;
}

static void deblocking_agrees_with_the_reference(void **state)
{
    (void)state;
    static const int cases[][3] = { { 70, 62, 60 }, { 61, 13, 92 } };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const int *size = cases[i], large[] = { size[0] * 5 / 4, size[1] * 5 / 4 };
        draw(size[0], size[1], 3, large[0], large[1]);
        struct reader *reader = open_as_jpeg(size[2]);
        struct metadata metadata;
        assert_int_equal(reader_metadata(reader, 0, &metadata), 0);
        /* The standard's luma table has 11 right of its first step, 12 below it, and 99 last. */
        const uint16_t *steps = metadata.jpeg.steps[0];
        assert_true(i > 0 || (steps[1] == 9 && steps[8] == 10 && steps[63] == 79));
        assert_int_equal(metadata.jpeg.subsampling[0], i ? 1 : 2);
        sr_reference(other, large, input, size, 3, &sr_presets[PRESET_FAST], &metadata.jpeg);
        for (int schedule = SCHEDULE_CPU; schedule <= SCHEDULE_GPU; schedule++) {
            struct writer *writer = memory_writer_open(&to, 1, result);
            contexts[schedule].memory = AMPLE_MEMORY;
            assert_int_equal(
                sr_upscale_image(&contexts[schedule], &sr_presets[PRESET_FAST], reader, writer), 0);
            writer_close(writer);
            assert_at_most(rms_difference(1, 0), 0.02);
        }
        metadata_free(&metadata);
        reader_close(reader);
    }
}

static void tiles_and_bands_do_not_show(void **state)
{
    (void)state;
    static const enum preset presets[] = { PRESET_FAST, PRESET_DEFAULT, PRESET_PAPER };
    for (int i = 0; i < 12; i++) {
        const enum schedule schedule = i >= 9 ? SCHEDULE_GPU : SCHEDULE_CPU;
        const int length = random_between(350, 480), breadth = random_between(1, 30);
        const int width = i % 2 ? length : breadth, height = i % 2 ? breadth : length;
        draw(width, height, i % 4 == 0 ? 4 : 1, random_between(width, 3 * width),
             random_between(height, 3 * height));
        input[random_between(0, samples_of(&from) - 1) / 4 * 4] = NAN;
        enlarge_in(schedule, presets[i % 3]);
        keep_result();
        poison(schedule);
        enlarge_in_tiles(schedule, presets[i % 3]);
        const struct area last = poison(schedule);
        assert_true(i % 2 ? last.left > 0 : last.top > 0);
        assert_memory_equal(result, other, samples_of(&to) * sizeof *result);
    }
}

/* Each round widens the halo, so the page must be long. */
static void tiles_do_not_show_in_rounds_of_low_rank(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++) {
        const enum schedule schedule = i == 2 ? SCHEDULE_GPU : SCHEDULE_CPU;
        const int length = random_between(1400, 1600), breadth = random_between(3, 8);
        const int width = i % 2 ? length : breadth, height = i % 2 ? breadth : length;
        draw(width, height, 1, width * 5 / 4, height * 5 / 4);
        enlarge_in(schedule, PRESET_BEST);
        keep_result();
        poison(schedule);
        enlarge_in_tiles(schedule, PRESET_BEST);
        const struct area last = poison(schedule);
        assert_true(i % 2 ? last.left > 0 : last.top > 0);
        assert_memory_equal(result, other, samples_of(&to) * sizeof *result);
    }
}

static void a_flat_page_of_any_size_stays_flat(void **state)
{
    (void)state;
    for (int i = 0; i < 40; i++) {
        const int width = i < 4 ? 1 : random_between(1, 20),
                  height = i < 4 ? 1 : random_between(1, 20);
        const float level = i % 5 ? 1000 : 0;
        draw(width, height, 1, random_between(width, 8 * width),
             random_between(height, 8 * height));
        for (int j = 0; j < width * height; j++)
            input[j] = level;
        enlarge((enum preset)(i % 4));
        for (int j = 0; j < samples_of(&to); j++)
            assert_at_most(fabsf(result[j] - level), level * 1e-5);
    }
}

static void a_spot_keeps_its_place_and_its_light(void **state)
{
    (void)state;
    for (int i = 0; i < 12; i++) {
        const double centre[] = { 18 + 4 * erand48(seed), 14 + 4 * erand48(seed) };
        draw(41, 33, 1, random_between(45, 170), random_between(37, 140));
        for (int y = 0; y < 33; y++)
            for (int x = 0; x < 41; x++)
                input[y * 41 + x] =
                    (float)(200 *
                            exp(-pow(hypot(x + 0.5 - centre[0], y + 0.5 - centre[1]), 2) / 3));
        enlarge((enum preset)(i % 4));
        double light = 0, moments[2] = { 0 };
        for (int y = 0; y < to.height; y++) {
            for (int x = 0; x < to.width; x++) {
                const double value = result[y * to.width + x];
                light += value;
                moments[0] += value * (x + 0.5) * from.width / to.width;
                moments[1] += value * (y + 0.5) * from.height / to.height;
            }
        }
        assert_at_most(hypot(moments[0] / light - centre[0], moments[1] / light - centre[1]), 0.02);
        assert_at_most(fabs(mean_of(result, &to) / mean_of(input, &from) - 1), 0.005);
    }
}

static void unit_and_offset_do_not_matter(void **state)
{
    (void)state;
    static const double changes[][2] = {
        { 0x1p-64, 0 }, { 0x1p64, 0 }, { 1e-3, -1 }, { 16, 32768 }
    };
    for (int preset = PRESET_DEFAULT; preset <= PRESET_BEST; preset++) {
        draw(80, 60, 1, 160, 120);
        enlarge(preset);
        keep_result();
        for (size_t i = 0; i < ARRAY_LEN(changes); i++) {
            draw(80, 60, 1, 160, 120);
            for (int j = 0; j < 80 * 60; j++)
                input[j] = (float)(input[j] * changes[i][0] + changes[i][1]);
            enlarge(preset);
            assert_at_most(rms_difference(changes[i][0], changes[i][1]), 0.5);
        }
    }
}

/* A disc and a ring of 40 on 200, drawn four times as finely as the input and averaged. */
static void line_art_gets_sharper_without_halos(void **state)
{
    (void)state;
    static float truth[256 * 256];
    draw(64, 64, 1, 256, 256);
    memset(input, 0, sizeof input);
    for (int y = 0; y < 256; y++) {
        for (int x = 0; x < 256; x++) {
            const double radius = hypot(x - 125, y - 130);
            truth[y * 256 + x] = radius < 50 || fabs(radius - 95) < 5 ? 40 : 200;
            input[y / 4 * 64 + x / 4] += truth[y * 256 + x] / 16;
        }
    }
    memcpy(other, truth, sizeof truth);
    sr_array_write(sr_array_resize(sr_array_read(input, 64, 64, 1), 256, 256, LANCZOS), result, 1);
    sr_arrays_free();
    const double lanczos_error = rms_difference(1, 0);
    for (int preset = PRESET_FAST; preset <= PRESET_BEST; preset++) {
        enlarge(preset);
        assert_at_most(rms_difference(1, 0), 0.85 * lanczos_error);
        for (int y = 0; y < 256; y++) {
            for (int x = 0; x < 256; x++) {
                assert_at_most(result[y * 256 + x], 200.01);
                if (hypot(x - 125, y - 130) < 70)
                    assert_at_most(40 - result[y * 256 + x], 0.01);
            }
        }
    }
}

/* Lines one pixel wide at random slopes, without antialiasing. */
static void pixel_art_has_no_ghosts(void **state)
{
    (void)state;
    for (int i = 0; i < 6; i++) {
        const double slope = i < 2 ? 1 : 0.2 + 0.8 * erand48(seed);
        const float ground = i % 2 ? 30 : 220;
        draw(40, 44, 1, 120, 132);
        for (int j = 0; j < 40 * 44; j++)
            input[j] = j / 40 == 2 + (int)(slope * (j % 40)) ? 250 - ground : ground;
        enlarge((enum preset)(i % 3));
        for (int y = 1; y < 43; y++) {
            for (int x = 1; x < 39; x++) {
                const float *at = input + y * 40 + x;
                if (at[0] + at[-1] + at[1] + at[-40] + at[40] == 5 * ground)
                    assert_at_most(fabsf(result[(3 * y + 1) * 120 + 3 * x + 1] - ground), 0.5);
            }
        }
    }
}

static void noise_is_not_sharpened(void **state)
{
    (void)state;
    draw(96, 96, 1, 192, 192);
    for (int i = 0; i < 96 * 96; i++)
        input[i] = (float)(100 + 10 * random_gaussian(seed));
    lanczos_into_other();
    enlarge(PRESET_DEFAULT);
    assert_at_most(rms_difference(1, 0), 1);
    enlarge(PRESET_PAPER);
    assert_at_most(3, rms_difference(1, 0));
}

static void speckle_stays_positive_and_keeps_its_mean(void **state)
{
    (void)state;
    draw(96, 96, 1, 192, 192);
    for (int i = 0; i < 96 * 96; i++)
        input[i] *= -logf(1 - (float)erand48(seed));
    enlarge(PRESET_DEFAULT);
    for (int i = 0; i < 192 * 192; i++)
        assert_at_most(-result[i], 1e-4);
    assert_at_most(fabs(mean_of(result, &to) / mean_of(input, &from) - 1), 0.002);
}

static bool is_hole(int x, int y)
{
    return hypot(x - 20, y - 15) < 7 || (x == 40 && y == 30) || x > 52;
}

static void sentinels_keep_their_outline_and_do_not_spread(void **state)
{
    (void)state;
    static const float sentinels[] = { NAN, -9999, INFINITY, -3.4028235e38F };
    for (size_t i = 0; i < ARRAY_LEN(sentinels); i++) {
        draw(60, 40, 1, 150, 100);
        from.has_nodata = sentinels[i] == -9999;
        from.nodata = -9999;
        for (int j = 0; j < 60 * 40; j++)
            input[j] = is_hole(j % 60, j / 60) ? sentinels[i] : 500 + input[j] / 100;
        enlarge_in(i % 2 ? SCHEDULE_GPU : SCHEDULE_CPU, PRESET_FAST);
        for (int j = 0; j < 150 * 100; j++) {
            if (is_hole((2 * (j % 150) + 1) / 5, (2 * (j / 150) + 1) / 5))
                assert_true(isnan(sentinels[i]) ? isnan(result[j]) : result[j] == sentinels[i]);
            else
                assert_at_most(fabsf(result[j] - 501), 2.5);
        }
    }
}

/* Hides the holes under alpha or under a mask, with `hidden` as their colour. */
static void enlarge_hiding(bool is_masked, float hidden)
{
    draw(60, 40, 4, 120, 80);
    from.has_mask = is_masked;
    for (int i = 0; i < 60 * 40; i++) {
        mask[i] = !is_hole(i % 60, i / 60);
        for (int c = 0; c < 3; c++)
            input[4 * i + c] = mask[i] ? 100 + 10 * c : hidden;
        input[4 * i + 3] = mask[i] || is_masked ? 1 : 0;
    }
    enlarge(PRESET_FAST);
}

static void hidden_colour_does_not_bleed(void **state)
{
    (void)state;
    for (int is_masked = 1; is_masked >= 0; is_masked--) {
        enlarge_hiding(is_masked, 0);
        keep_result();
        enlarge_hiding(is_masked, 255);
        assert_memory_equal(result, other, samples_of(&to) * sizeof *result);
        for (int i = 0; i < samples_of(&to); i++)
            if (i % 4 < 3)
                assert_at_most(fabsf(result[i] - (100 + 10 * (i % 4))), 0.01);
    }
    assert_true(result[4 * (30 * 120 + 40) + 3] == 0 && result[4 * (70 * 120 + 40) + 3] == 1);
}

static void premultiplied_colour_follows_its_alpha(void **state)
{
    (void)state;
    draw(40, 30, 4, 100, 75);
    from.is_premultiplied = true;
    for (int i = 0; i < 40 * 30; i++) {
        input[4 * i + 3] = is_hole(i % 40, i / 40) ? 0 : input[4 * i + 3] / 128;
        for (int c = 0; c < 3; c++)
            input[4 * i + c] = (c + 1) * input[4 * i + 3] / 4;
    }
    enlarge(PRESET_FAST);
    for (int i = 0; i < samples_of(&to); i++)
        assert_at_most(fabsf(result[i] - (i % 4 + 1) * result[i | 3] / 4), 1e-4);
}

static void separate_channels_do_not_mix(void **state)
{
    (void)state;
    draw(50, 40, 3, 100, 80);
    from.is_rgb = false;
    enlarge(PRESET_FAST);
    keep_result();
    for (int i = 0; i < 50 * 40; i++)
        input[3 * i] = input[3 * i + 2] = (float)(255 * erand48(seed));
    enlarge(PRESET_FAST);
    for (int i = 0; i < 100 * 80; i++)
        assert_true(result[3 * i + 1] == other[3 * i + 1]);
}

/* Beads that are clipped at a ceiling which no tag gives. Unclipped, they may overshoot. */
static void nothing_passes_the_ceiling(void **state)
{
    (void)state;
    static const float ceilings[] = { 4000, INFINITY };
    for (size_t c = 0; c < ARRAY_LEN(ceilings); c++) {
        draw(60, 50, 1, 120, 100);
        float highest = 0, enlarged = 0;
        for (int i = 0; i < samples_of(&from); i++) {
            const int x = i % from.width % 12, y = i / from.width % 12;
            const double bead = 8000 * exp(-(pow(x - 5.5, 2) + pow(y - 5, 2)) / 2);
            input[i] = fminf(input[i] + (float)bead, ceilings[c]);
            highest = fmaxf(highest, input[i]);
        }
        enlarge(PRESET_DEFAULT);
        for (int i = 0; i < samples_of(&to); i++)
            enlarged = fmaxf(enlarged, result[i]);
        assert_true(isinf(ceilings[c]) ? enlarged > highest : enlarged == highest);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_agree_with_the_reference),
        cmocka_unit_test(deblocking_agrees_with_the_reference),
        cmocka_unit_test(tiles_and_bands_do_not_show),
        cmocka_unit_test(tiles_do_not_show_in_rounds_of_low_rank),
        cmocka_unit_test(a_flat_page_of_any_size_stays_flat),
        cmocka_unit_test(a_spot_keeps_its_place_and_its_light),
        cmocka_unit_test(unit_and_offset_do_not_matter),
        cmocka_unit_test(line_art_gets_sharper_without_halos),
        cmocka_unit_test(pixel_art_has_no_ghosts),
        cmocka_unit_test(noise_is_not_sharpened),
        cmocka_unit_test(speckle_stays_positive_and_keeps_its_mean),
        cmocka_unit_test(sentinels_keep_their_outline_and_do_not_spread),
        cmocka_unit_test(hidden_colour_does_not_bleed),
        cmocka_unit_test(premultiplied_colour_follows_its_alpha),
        cmocka_unit_test(separate_channels_do_not_mix),
        cmocka_unit_test(nothing_passes_the_ceiling),
    };
    return run_device_tests(tests, open_contexts, close_contexts);
}
