/* noise_test.c: the survey and the fit, on simulated cameras behind a reader that lives in memory.
 */
#include "base/util.h"
#include "noise/fit/blocks.h"
#include "noise/noise.h"
#include "noise/noise_order.h"
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE = 256, MOST_PAGES = 40, MASKED_COLUMNS = 100 };

/* Pages cycle through `planes`, and repeat their plane if they are larger than it. */
static struct reader {
    struct image_info info;
    struct page pages[MOST_PAGES];
    size_t plane_count, pixels_read;
} file;

static double planes[4][SIDE][SIDE];
static unsigned short seed[3];
static const struct simulated_camera scmos = { 2, 100, 1.5 };

const struct image_info *reader_info(const struct reader *reader)
{
    return &reader->info;
}

int reader_read(struct reader *reader, size_t page, struct region region, void *samples)
{
    const struct page *shape = &reader->pages[page];
    assert_in_range(region.x + region.width, region.x + 1, shape->width);
    assert_in_range(region.y + region.height, region.y + 1, shape->height);
    reader->pixels_read += (size_t)region.width * region.height;
    size_t i = 0;
    for (int y = region.y; y < region.y + region.height; y++)
        for (int x = region.x; x < region.x + region.width; x++)
            for (int c = 0; c < shape->channels; c++, i++) {
                const double value = planes[page % reader->plane_count + c][y % SIDE][x % SIDE];
                if (shape->type == SAMPLE_U16)
                    ((uint16_t *)samples)[i] = (uint16_t)value;
                else if (shape->type == SAMPLE_F32)
                    ((float *)samples)[i] = (float)value;
                else
                    ((double *)samples)[i] = value;
            }
    return 0;
}

int reader_read_mask(struct reader *reader, size_t page, struct region region, uint8_t *mask)
{
    (void)reader, (void)page;
    for (int i = 0; i < region.width * region.height; i++)
        mask[i] = region.x + i % region.width >= MASKED_COLUMNS;
    return 0;
}

static int start(void **state)
{
    (void)state;
    seed[0] = seed[1] = seed[2] = 1;
    file = (struct reader){ .info = { .name = "memory", .page_count = 1, .pages = file.pages },
                            .plane_count = 1 };
    for (int i = 0; i < MOST_PAGES; i++)
        file.pages[i] = (struct page){ SIDE, SIDE, 1, SAMPLE_F64, .alpha = -1 };
    return 0;
}

static void expose(int plane, struct simulated_camera camera, double darkest, double brightest)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[plane][y][x] = simulated_pixel(
                seed, camera, darkest + (brightest - darkest) * simulated_scene(x, y));
}

static struct noise_model *fit_file(const struct noise_given *given)
{
    struct noise_model *model = noise_model_new(&file.info);
    assert_non_null(model);
    assert_int_equal(noise_fit(model, &file, given), 0);
    return model;
}

static struct channel_noise fit(const struct noise_given *given)
{
    struct noise_model *model = fit_file(given);
    const struct channel_noise noise = model->channels[0];
    noise_model_free(model);
    assert_true(isfinite(noise.gain + noise.offset + noise.read_variance));
    assert_true(noise.gain >= 0 && noise.read_variance >= 0);
    return noise;
}

static struct channel_noise bound(void)
{
    struct noise_model *model = noise_model_new(&file.info);
    assert_non_null(model);
    assert_int_equal(noise_fit_bound(model, &file, NULL), 0);
    const struct channel_noise noise = model->channels[0];
    noise_model_free(model);
    return noise;
}

static double deviation_at(const struct channel_noise *noise, double value)
{
    return sqrt(noise_variance(noise, value));
}

static void assert_camera(struct channel_noise noise, struct simulated_camera camera,
                          double darkest, double brightest)
{
    const double levels[] = { darkest, sqrt(darkest * brightest), brightest };
    for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
        const double electrons = levels[i] + camera.read_noise * camera.read_noise;
        const double sd = sqrt(camera.gain * camera.gain * electrons + 1.0 / 12);
        assert_near(sqrt(noise_variance(&noise, camera.offset + camera.gain * levels[i])), sd,
                    0.07 * sd);
    }
}

static void cameras_are_fitted_within_7_percent(void **state)
{
    (void)state;
    const struct simulated_camera cameras[] = {
        { 0.5, 20, 3 }, { 1, 0, 0 }, { 2, 100, 1.5 }, { 4.7, 500, 8 }, { 10, 2000, 1 }
    };
    const double ranges[][2] = { { 1, 20 }, { 1, 500 }, { 100, 500 } };
    file.pages->type = SAMPLE_U16;
    for (size_t i = 0; i < ARRAY_LEN(cameras); i++)
        for (size_t r = 0; r < ARRAY_LEN(ranges); r++) {
            expose(0, cameras[i], ranges[r][0], ranges[r][1]);
            const struct channel_noise noise = fit(NULL);
            assert_camera(noise, cameras[i], ranges[r][0], ranges[r][1]);
            assert_true(noise.is_white && !noise.survey.zero_border && isinf(noise.clip_high));
            if (ranges[r][1] > cameras[i].read_noise * cameras[i].read_noise)
                assert_int_equal(noise.verdict, NOISE_TRUSTED);
        }
}

/* Three frames of a still scene, whose grain is twice the variance of the noise in the dark. */
static void grain_cancels_between_frames(void **state)
{
    (void)state;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            const double photons = 40 + 460 * simulated_scene(x, y) + 9 * random_gaussian(seed);
            for (int t = 0; t < 3; t++)
                planes[t][y][x] = simulated_pixel(seed, scmos, fmax(photons, 0));
        }
    const struct channel_noise alone = fit(NULL);
    assert_true(noise_variance(&alone, 180) > 2 * 4 * 42);
    file.plane_count = file.info.page_count = 3;
    const struct channel_noise noise = fit(NULL);
    assert_camera(noise, scmos, 40, 500);
    assert_int_equal(noise.verdict, NOISE_TRUSTED);
}

/* Copies, a running average, and a codec that repeats the dark parts. */
static void noise_that_frames_share_still_counts(void **state)
{
    (void)state;
    file.plane_count = file.info.page_count = 2;
    for (int kind = 0; kind < 3; kind++) {
        expose(0, scmos, 5, 500);
        expose(1, scmos, 5, 500);
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                const double scene = simulated_scene(x, y), clean = 110 + 990 * scene;
                const double shared = kind == 0 ? 1 : kind == 1 ? 0.5 : scene < 0.3;
                planes[1][y][x] = clean + shared * (planes[0][y][x] - clean) +
                                  sqrt(1 - shared * shared) * (planes[1][y][x] - clean);
            }
        assert_camera(fit(NULL), scmos, 10, 500);
    }
}

static void levels_darker_than_the_sample_are_not_overstated(void **state)
{
    (void)state;
    expose(0, scmos, 100, 500);
    const struct channel_noise noise = fit(NULL);
    assert_false(noise.offset_is_known);
    assert_true(noise_variance(&noise, 0) <= 9);
}

static void additive_noise_has_no_gain_and_may_be_clipped(void **state)
{
    (void)state;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[0][y][x] = 255 * simulated_scene(x, y) + 25 * random_gaussian(seed);
    struct channel_noise noise = fit(NULL);
    assert_true(noise.gain == 0 && noise.is_white && isinf(noise.clip_low));
    assert_near(sqrt(noise.read_variance), 25, 0.75);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[0][y][x] = fmax(planes[0][y][x], 0);
    noise = fit(NULL);
    assert_true(noise.clip_low == 0 && !noise.survey.zero_border);
    assert_near(sqrt(noise_variance(&noise, 100)), 25, 1);
}

static void the_fit_follows_a_change_of_units(void **state)
{
    (void)state;
    const double units[][2] = { { 1e-9, 0 }, { 1e9, 0 }, { 1, 1e9 }, { 0.001, -7 } };
    expose(1, scmos, 1, 200);
    memcpy(planes[0], planes[1], sizeof planes[0]);
    const struct channel_noise plain = fit(NULL);
    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        const double scale = units[i][0], shift = units[i][1];
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                planes[0][y][x] = planes[1][y][x] * scale + shift;
        file.pages->type = shift == 0 ? SAMPLE_F32 : SAMPLE_F64;
        const struct channel_noise noise = fit(NULL);
        for (int value = 105; value < 500; value += 130)
            assert_near(noise_variance(&noise, value * scale + shift) / scale / scale /
                            noise_variance(&plain, value),
                        1, 0.005);
    }
}

enum damage { HOT, SATURATED, BORDER, PADDING, NOT_FINITE, NODATA, MASK, TRANSPARENT, DAMAGES };

static double damaged(enum damage damage, double value, int x)
{
    const double chance = erand48(seed);
    const bool is_left = x < MASKED_COLUMNS;
    switch (damage) {
    case HOT:
        return chance < 0.005 ? 60000 : value;
    case SATURATED:
        return fmin(value, 350);
    case BORDER:
        return is_left ? 0 : value;
    case PADDING:
        return is_left ? 200 : value;
    case NOT_FINITE:
        return chance < 0.002 ? NAN : chance < 0.004 ? -INFINITY : value;
    case NODATA:
        return is_left || chance < 0.002 ? -9999 : value;
    default: /* hidden, and quieter than the camera */
        return is_left ? 5000 * x + chance : value;
    }
}

static void damage_does_not_move_the_fit(void **state)
{
    expose(2, scmos, 2, 300);
    for (int damage = 0; damage < DAMAGES; damage++) {
        start(state);
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                planes[0][y][x] = damaged((enum damage)damage, planes[2][y][x], x);
                planes[1][y][x] = x >= MASKED_COLUMNS;
            }
        *file.pages = (struct page){ SIDE,
                                     SIDE,
                                     damage == TRANSPARENT ? 2 : 1,
                                     SAMPLE_F32,
                                     .alpha = damage == TRANSPARENT ? 1 : -1,
                                     .has_mask = damage == MASK,
                                     .has_nodata = damage == NODATA,
                                     .nodata = -9999 };
        const struct channel_noise noise = fit(NULL);
        assert_camera(noise, scmos, 4, 120);
        assert_int_equal(noise.verdict, NOISE_TRUSTED);
        assert_int_equal(noise.survey.zero_border, damage == BORDER);
        assert_true(noise.survey.lowest > 80 && (noise.survey.highest < 900 || damage == HOT));
        assert_int_equal(noise.clip_high == 350, damage == SATURATED);
    }
}

static void images_without_noise_have_no_variance(void **state)
{
    (void)state;
    for (int kind = 0; kind < 5; kind++) {
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                const double values[] = { 65535, NAN, simulated_scene(x, y) > 0.3,
                                          erand48(seed) > 0.5, (x / 7 * 31 + y / 5 * 57) % 200 };
                planes[0][y][x] = values[kind];
            }
        const struct channel_noise noise = fit(NULL);
        assert_int_equal(noise.verdict, NOISE_ABSENT);
        assert_true(noise.gain == 0 && noise.read_variance == 0 && noise.is_white);
    }
}

static void flat_and_clean_images_are_not_trusted(void **state)
{
    (void)state;
    expose(0, scmos, 50, 50);
    struct channel_noise noise = fit(NULL);
    assert_int_equal(noise.verdict, NOISE_NARROW);
    assert_camera(noise, scmos, 50, 50);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[0][y][x] = 1000 * simulated_scene(x, y);
    noise = fit(NULL);
    assert_false(noise_is_trusted(&noise));
    assert_true(noise_variance(&noise, 300) < 1);
}

static void every_size_is_fitted(void **state)
{
    (void)state;
    const int sides[] = { 1, 2, 3, 7, 8, 9, 17, 63, 65, 200 };
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[0][y][x] = 10 * random_gaussian(seed);
    for (size_t w = 0; w < ARRAY_LEN(sides); w++)
        for (size_t h = 0; h < ARRAY_LEN(sides); h++) {
            file.pages->width = sides[w];
            file.pages->height = sides[h];
            const struct channel_noise noise = fit(NULL);
            assert_false(noise_is_trusted(&noise));
            if (sides[w] * sides[h] >= 200)
                assert_near(sqrt(noise_variance(&noise, 0)), 10, 2.5);
        }
}

/* Noise filtered by (tap, 1, tap) has correlation 2 tap / (1 + 2 tap^2) at lag 1. */
static void correlation_is_found_along_each_axis(void **state)
{
    (void)state;
    const double taps[][2] = { { 0.35, 0.35 }, { 0.35, 0 }, { 0.15, 0.5 } };
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[1][y][x] = 10 * random_gaussian(seed);
    for (size_t i = 0; i < ARRAY_LEN(taps); i++) {
        const double a = taps[i][0], b = taps[i][1];
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                planes[0][y][x] = 255 * simulated_scene(x, y);
                for (int dy = -1; dy <= 1; dy++)
                    for (int dx = -1; dx <= 1; dx++)
                        planes[0][y][x] +=
                            (dx ? a : 1) * (dy ? b : 1) *
                            planes[1][(y + dy + SIDE) % SIDE][(x + dx + SIDE) % SIDE];
            }
        const struct channel_noise noise = fit(NULL);
        const double sd = 10 * sqrt((1 + 2 * a * a) * (1 + 2 * b * b));
        assert_near(sqrt(noise_variance(&noise, 60)), sd, 0.07 * sd);
        assert_near(noise.correlation[NOISE_REACH][NOISE_REACH - 1], 2 * a / (1 + 2 * a * a), 0.06);
        assert_near(noise.correlation[NOISE_REACH + 1][NOISE_REACH], 2 * b / (1 + 2 * b * b), 0.06);
        assert_near(noise.correlation[NOISE_REACH][NOISE_REACH + 4], 0, 0.06);
        assert_int_equal(noise.verdict == NOISE_CORRELATED, b > 0);
    }
}

/* A Gaussian field of variance 1, blurred by (1, 2, 1) along both axes that many times. */
static void make_field(int plane, int blurs)
{
    static double before[SIDE][SIDE];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[plane][y][x] = random_gaussian(seed);
    for (int pass = 0; pass < 2 * blurs; pass++) { /* each transposes */
        memcpy(before, planes[plane], sizeof before);
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                planes[plane][x][y] =
                    before[y][(x + 1) % SIDE] + 2 * before[y][x] + before[y][(x + SIDE - 1) % SIDE];
    }
    double squares = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            squares += planes[plane][y][x] * planes[plane][y][x];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[plane][y][x] *= SIDE / sqrt(squares);
}

/* A fine field of deviation 20 over white noise of 1. Its strength varies with plane 2. */
static struct channel_noise fit_texture(double unevenness)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[0][y][x] = 200 * simulated_scene(x, y) + planes[3][y][x] +
                              20 * planes[1][y][x] * exp(unevenness * planes[2][y][x]);
    return fit(NULL);
}

static void uneven_texture_gradually_stops_counting_as_noise(void **state)
{
    (void)state;
    make_field(1, 1);
    make_field(2, 60);
    make_field(3, 0);
    struct channel_noise noise = fit_texture(0);
    assert_int_equal(noise.verdict, NOISE_CORRELATED);
    assert_near(deviation_at(&noise, 50), 20, 2);
    for (int step = 1; step <= 80; step++) {
        const double before = deviation_at(&noise, 50);
        noise = fit_texture(0.005 * step);
        assert_near(log(deviation_at(&noise, 50) / before), 0, log(1.5));
    }
    assert_int_equal(noise.verdict, NOISE_TEXTURED);
    assert_true(noise.is_white && deviation_at(&noise, 50) < 2.5);
}

static void smooth_grain_is_not_noise_however_even(void **state)
{
    (void)state;
    make_field(1, 4);
    make_field(3, 0);
    const struct channel_noise noise = fit_texture(0);
    assert_int_equal(noise.verdict, NOISE_TEXTURED);
    assert_true(deviation_at(&noise, 50) < 2);
}

/* The grain has up to three times the deviation of the noise. */
static void the_bound_stays_under_the_noise_of_a_grainy_scene(void **state)
{
    (void)state;
    file.pages[0].type = file.pages[1].type = SAMPLE_U16;
    for (int kind = 0; kind < 8; kind++) {
        const int grain = kind / 2, frames = 1 + kind % 2;
        make_field(2, frames == 1 ? 1 : 0); /* white grain can only cancel between frames */
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                const double mean = 60 + 350 * simulated_scene(x, y);
                const double photons = fmax(mean + grain * sqrt(mean) * planes[2][y][x], 0);
                for (int t = 0; t < frames; t++)
                    planes[t][y][x] = simulated_pixel(seed, scmos, photons);
            }
        file.plane_count = file.info.page_count = (size_t)frames;
        const struct channel_noise noise = bound();
        assert_int_equal(noise.verdict, NOISE_TRUSTED);
        for (int photons = 70; photons < 400; photons += 100) {
            const double ratio =
                deviation_at(&noise, 100 + 2 * photons) / (2 * sqrt(photons + 2.25));
            assert_true(ratio > 0.75 && ratio < 1.03);
        }
    }
}

/* Black lines that are too thin to fill a block, in a bright and still scene. */
static void the_bound_holds_for_pixels_darker_than_any_block(void **state)
{
    (void)state;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            const double photons = x % 16 < 5 ? 2 : 200 + 20000 * simulated_scene(x, y);
            for (int t = 0; t < 2; t++)
                planes[t][y][x] =
                    100 + 2 * (photons + sqrt(photons + 2.25) * random_gaussian(seed));
        }
    file.plane_count = file.info.page_count = 2;
    const struct channel_noise noise = bound();
    assert_int_equal(noise.verdict, NOISE_TRUSTED);
    assert_true(deviation_at(&noise, 104) < 1.1 * 2 * sqrt(2 + 2.25));
    assert_near(noise.gain, 1.9, 0.15);
}

static void expose_beads(double gain, double radius, double sharpness)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            const double beyond = hypot(x % 37 - 18.3, y % 41 - 20.6) - radius;
            const double signal = 20000 / (1 + exp(sharpness * beyond));
            planes[0][y][x] = 140 + signal + sqrt(160 + gain * signal) * random_gaussian(seed);
        }
}

static void small_beads_show_the_gain_and_their_edges_make_none(void **state)
{
    (void)state;
    for (int gain = 0; gain <= 3; gain += 3) {
        expose_beads(gain, 6, 2);
        assert_near(fit(NULL).gain, gain, 0.6);
        assert_true(bound().gain <= gain);
    }
    expose_beads(3, 3, 2.5);
    assert_true(fit(NULL).gain < 7);
    assert_int_not_equal(bound().verdict, NOISE_TRUSTED);
}

/* Noise of under one unit that is shared between neighbours, and a counter that stops at 3. */
static void counts_of_0_to_3_are_noise_but_four_classes_are_not(void **state)
{
    (void)state;
    file.pages->type = SAMPLE_U16;
    make_field(1, 1);
    make_field(2, 20);
    for (int kind = 0; kind < 3; kind++) {
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                const double values[] = { 1.5 + 0.6 * planes[1][y][x], random_poisson(seed, 3),
                                          1.5 + planes[2][y][x] };
                planes[0][y][x] = fmin(fmax(rint(values[kind]), 0), 3);
            }
        assert_int_equal(fit(NULL).verdict == NOISE_ABSENT, kind == 2);
    }
}

static void given_parameters_are_held_and_the_rest_fitted(void **state)
{
    (void)state;
    expose(0, scmos, 1, 200);
    for (int held = 1; held < 8; held++) {
        const struct noise_given given = { held & 1 ? scmos.gain : NAN,
                                           held & 2 ? scmos.offset : NAN,
                                           held & 4 ? scmos.read_noise : NAN };
        const struct channel_noise noise = fit(&given);
        assert_camera(noise, scmos, 1, 200);
        assert_near(noise.gain, scmos.gain, held & 1 ? 0 : 0.1);
        assert_int_equal(noise.offset_is_known, held > 1);
        if (held > 1) {
            assert_near(noise.offset, scmos.offset, held & 2 ? 0 : 1);
            assert_near(sqrt(noise.read_variance) / noise.gain, 1.5, held & 4 ? 1e-12 : 0.15);
        }
        assert_int_equal(noise.verdict, held == 7 ? NOISE_GIVEN : NOISE_TRUSTED);
    }
}

static void channels_and_series_are_not_mixed(void **state)
{
    (void)state;
    const struct simulated_camera cameras[] = { scmos, { 9, 400, 1 }, { 1, 50, 2 }, { 4, 90, 1 } };
    file.plane_count = 4;
    file.info.page_count = 8;
    for (int i = 0; i < 8; i++) {
        file.pages[i].c = i % 2;
        file.pages[i].series = i / 2 % 2;
        expose(i % 4, cameras[i % 4], 2, 60);
    }
    struct noise_model *model = fit_file(NULL);
    assert_int_equal(model->count, 4);
    for (size_t page = 0; page < 8; page++) {
        assert_ptr_equal(noise_of(model, page, 0), &model->channels[page % 4]);
        assert_camera(model->channels[page % 4], cameras[page % 4], 2, 60);
    }
    noise_model_free(model);
}

static void a_huge_file_is_sampled_in_bounded_reads(void **state)
{
    (void)state;
    expose(0, scmos, 1, 100);
    file.info.page_count = MOST_PAGES;
    for (int i = 0; i < MOST_PAGES; i++)
        file.pages[i] = (struct page){ 90000, 70001, 1, SAMPLE_U16, .alpha = -1, .series = i };
    const struct channel_noise noise = fit(NULL), again = fit(NULL);
    assert_in_range(file.pixels_read, 1 << 20, 2 << 20);
    assert_camera(noise, scmos, 1, 100);
    assert_true(noise.gain == again.gain && noise.offset == again.offset);
}

static bool is_colour(void)
{
    struct noise_model *model = noise_model_new(&file.info);
    assert_int_equal(noise_survey(model, &file), 0);
    assert_int_equal(model->count, 3);
    assert_null(noise_of(model, 0, 3));
    const bool answer = noise_of(model, 0, 2)->survey.is_colour;
    noise_model_free(model);
    return answer;
}

static void photographs_are_told_from_merged_stains(void **state)
{
    (void)state;
    *file.pages = (struct page){ SIDE, SIDE, 4, SAMPLE_F32, .is_rgb = true, .alpha = 3 };
    for (int sigma = 2; sigma <= 100; sigma += 49)
        for (int shift = 70; shift >= 0; shift -= 70) {
            for (int c = 0; c < 4; c++)
                for (int y = 0; y < SIDE; y++)
                    for (int x = 0; x < SIDE; x++)
                        planes[c][y][x] =
                            (255 - 50 * c) * simulated_scene(x + c * shift, y + c * c * shift) +
                            sigma * random_gaussian(seed);
            assert_int_equal(is_colour(), shift == 0);
        }
    file.info.from_microscope = true;
    assert_false(is_colour());
    file.info.from_microscope = false;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            planes[2][y][x] = planes[1][y][x] = planes[0][y][x];
    assert_false(is_colour());
}

static void sparse_photons_are_noise_and_no_border(void **state)
{
    (void)state;
    file.pages->type = SAMPLE_U16;
    expose(0, (struct simulated_camera){ 5, 0, 0 }, 0.01, 2);
    const struct channel_noise noise = fit(NULL);
    assert_true(!noise.survey.zero_border && noise.survey.lowest == 0 && isinf(noise.clip_low));
    assert_near(noise.gain, 5, 0.5);
}

static void dct_powers_follow_the_definition(void **state)
{
    (void)state;
    float pixels[BLOCK_AREA], powers[BLOCK_AREA];
    for (int i = 0; i < BLOCK_AREA; i++)
        pixels[i] = (float)random_gaussian(seed);
    noise_dct_powers(powers, pixels);
    for (int k = 0; k < BLOCK_AREA; k++) {
        double sum = 0;
        for (int i = 0; i < BLOCK_AREA; i++)
            sum += pixels[i] * noise_dct_basis(k / BLOCK_SIDE, i / BLOCK_SIDE) *
                   noise_dct_basis(k % BLOCK_SIDE, i % BLOCK_SIDE);
        assert_near(powers[k], sum * sum, 1e-5);
    }
}

static void ranks_and_sorting_agree(void **state)
{
    (void)state;
    for (size_t count = 1; count < SIDE; count += count / 4 + 1) {
        double *levels = planes[0][0], *work = planes[0][1];
        struct noise_blocks blocks = { .count = count, .scratch = (double *)planes[1] };
        blocks.blocks = calloc(count, sizeof *blocks.blocks);
        assert_non_null(blocks.blocks);
        for (size_t i = 0; i < count; i++) /* ties, both signs and a wide range */
            blocks.blocks[i].level = levels[i] =
                ldexp(rint(3 * random_gaussian(seed)), (int)(i % 3) * 200 - 200);
        assert_int_equal(noise_blocks_sort(&blocks, 0, "test"), 0);
        for (size_t rank = 0; rank < count; rank++) {
            memcpy(work, levels, count * sizeof *work);
            assert_true(select_rank(work, count, rank) == blocks.blocks[rank].level);
            assert_true(rank == 0 || blocks.blocks[rank - 1].level <= blocks.blocks[rank].level);
        }
        free(blocks.blocks);
    }
}

static void nan_ranks_last(void **state)
{
    (void)state;
    const double sorted[] = { -1, 2, 2, INFINITY, INFINITY, INFINITY };
    for (size_t rank = 0; rank < ARRAY_LEN(sorted); rank++) {
        double values[] = { NAN, 2, INFINITY, -1, NAN, 2 };
        assert_true(select_rank(values, ARRAY_LEN(values), rank) == sorted[rank]);
    }
}

#define noise_test(test) cmocka_unit_test_setup(test, start)

int main(void)
{
    const struct CMUnitTest tests[] = {
        noise_test(cameras_are_fitted_within_7_percent),
        noise_test(grain_cancels_between_frames),
        noise_test(noise_that_frames_share_still_counts),
        noise_test(levels_darker_than_the_sample_are_not_overstated),
        noise_test(additive_noise_has_no_gain_and_may_be_clipped),
        noise_test(the_fit_follows_a_change_of_units),
        noise_test(damage_does_not_move_the_fit),
        noise_test(images_without_noise_have_no_variance),
        noise_test(flat_and_clean_images_are_not_trusted),
        noise_test(every_size_is_fitted),
        noise_test(correlation_is_found_along_each_axis),
        noise_test(uneven_texture_gradually_stops_counting_as_noise),
        noise_test(smooth_grain_is_not_noise_however_even),
        noise_test(the_bound_stays_under_the_noise_of_a_grainy_scene),
        noise_test(the_bound_holds_for_pixels_darker_than_any_block),
        noise_test(small_beads_show_the_gain_and_their_edges_make_none),
        noise_test(counts_of_0_to_3_are_noise_but_four_classes_are_not),
        noise_test(given_parameters_are_held_and_the_rest_fitted),
        noise_test(channels_and_series_are_not_mixed),
        noise_test(a_huge_file_is_sampled_in_bounded_reads),
        noise_test(photographs_are_told_from_merged_stains),
        noise_test(sparse_photons_are_noise_and_no_border),
        noise_test(dct_powers_follow_the_definition),
        noise_test(ranks_and_sorting_agree),
        noise_test(nan_ranks_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
