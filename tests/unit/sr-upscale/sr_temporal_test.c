/* sr_temporal_test.c: --temporal on arrays: against the plain reference, and what it promises. */
#include "sr_cases.h"

/* A film gives the true value at a place, in input pixels, and a time. */
typedef double film(double x, double y, int t);

static float truth[MOST_SAMPLES];

/* Waves of many sizes and directions, some finer than the input's pixels, with sharp shores. */
static double landscape(double x, double y)
{
    double coarse = 0, fine = 0;
    for (int i = 1; i <= 6; i++) {
        coarse += sin((x * cos(2.4 * i) + y * sin(2.4 * i)) * 0.13 * i + i * i);
        fine += sin((x * cos(1.7 * i) + y * sin(1.7 * i)) * (1 + 0.45 * i) + 2 * coarse);
    }
    return 125 + 14 * coarse + 35 * tanh(4 * coarse) + 3 * fine;
}

static double still(double x, double y, int t)
{
    (void)t;
    return landscape(x, y);
}

static double drift(double x, double y, int t)
{
    return landscape(x + 1.37 * t, y - 0.61 * t);
}

static double cuts(double x, double y, int t)
{
    return landscape(x + 900 * t, y + 377 * t * t);
}

static double fade(double x, double y, int t)
{
    return landscape(x, y) * (1 - 0.02 * t * t * t);
}

static double dissolve(double x, double y, int t)
{
    return landscape(x, y) * (1 - 0.03 * t) + landscape(y + 500, x) * 0.03 * t;
}

static double refocusing(double x, double y, int t)
{
    const double radius = 0.15 * t;
    return (landscape(x - radius, y) + landscape(x + radius, y) + landscape(x, y - radius) +
            landscape(x, y + radius)) /
           4;
}

static double occlusion(double x, double y, int t)
{
    return hypot(x - 6 - 9 * t, y - 20) < 10 ? 255 - landscape(x - 9 * t, y + 99) : landscape(x, y);
}

static double rush(double x, double y, int t)
{
    return landscape(x + 71.3 * t, y + 8.6 * t);
}

/* Thin strokes that stand still in front of a slow pan. */
static double caption(double x, double y, int t)
{
    return fabs(sin(0.7 * x + 1.5 * sin(0.6 * y))) < 0.35 ? 235 : landscape(x + 0.3 * t, y);
}

static double translucent_caption(double x, double y, int t)
{
    return 0.3 * caption(x, y, t) + 0.7 * landscape(x + 0.3 * t, y);
}

/* Four spots, from faint to bright, that are lit in frame 2 alone. */
static double spots(double x, double y, int t)
{
    const double brightness = t == 2 ? 15 << (int)(x / 12) % 4 : 0;
    return landscape(x, y) / 2 +
           brightness * exp(-pow(hypot(fmod(x, 12) - 5.5, y - 19.5), 2) / 1.5);
}

/* Starts a case: the film at the result's size, and its reduction with fresh noise. */
static void shoot(film *scene, const int size[2], int channels, double scale, int frames,
                  double noise)
{
    from = to = (struct page){ .width = size[0],
                               .height = size[1],
                               .channels = channels,
                               .type = SAMPLE_F32,
                               .is_rgb = channels == 3,
                               .alpha = -1 };
    assert_int_equal(sr_resize_page(&to, (int)(size[0] * scale), (int)(size[1] * scale), "film"),
                     0);
    frame_count = frames;
    assert_true(frames * samples_of(&to) <= MOST_SAMPLES);
    for (int i = 0; i < frames * samples_of(&to); i++) {
        const int pixel = i / channels, row = pixel / to.width;
        truth[i] = (float)scene((pixel % to.width + 0.5) / scale + 0.4 * (i % channels),
                                (row % to.height + 0.5) / scale, row / to.height);
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)frames * channels; i++) {
        const ptrdiff_t t = i / channels, c = i % channels;
        const struct sr_array large =
            sr_array_read(truth + t * samples_of(&to) + c, to.width, to.height, channels);
        sr_array_write(sr_array_resize(large, from.width, from.height, CUBIC),
                       input + t * samples_of(&from) + c, channels);
        sr_arrays_free();
    }
    unsigned short grain[] = { 1, 2, 3 };
    for (int i = 0; i < frames * samples_of(&from); i++)
        input[i] += (float)(noise * random_gaussian(grain));
}

/* Leaves the frames enlarged one by one in `other`, and with their neighbours in `result`. */
static void enlarge_both_ways(int radius)
{
    temporal = 0;
    enlarge_in(SCHEDULE_CPU, PRESET_DEFAULT);
    keep_result();
    temporal = radius;
    enlarge_in(SCHEDULE_CPU, PRESET_DEFAULT);
}

static double distance(const float *a, int frame_of_a, const float *b, int frame_of_b)
{
    const ptrdiff_t count = samples_of(&to);
    double squares = 0;
    for (int i = 0; i < count; i++)
        squares += pow(a[frame_of_a * count + i] - b[frame_of_b * count + i], 2);
    return sqrt(squares / (double)count);
}

static double gain_in_db(int t)
{
    return 20 * log10(distance(other, t, truth, t) / distance(result, t, truth, t));
}

/* The left part stands still, so that both the fit and the average have work. */
static double partial_drift(double x, double y, int t)
{
    return x < 27 ? landscape(x, y) : drift(x, y, t) + 2 * t;
}

/* They differ by under 0.002 here. The rest allows for a near tie that turns. */
static void kernels_agree_with_the_reference(void **state)
{
    (void)state;
    static const struct {
        int size[2], channels, frames, own;
        double scale;
    } cases[] = { { { 61, 35 }, 1, 4, 1, 2 },
                  { { 50, 19 }, 3, 2, 1, 1.4 },
                  { { 45, 21 }, 1, 2, 0, 4 } };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        shoot(partial_drift, cases[i].size, cases[i].channels, cases[i].scale, cases[i].frames, 2);
        temporal = 2;
        sr_reference_among(other, (const int[]){ to.width, to.height }, input, cases[i].size,
                           from.channels, &sr_presets[PRESET_FAST], NULL, cases[i].own,
                           frame_count);
        for (int schedule = SCHEDULE_CPU; schedule <= SCHEDULE_GPU; schedule++) {
            enlarge_in(schedule, PRESET_FAST);
            assert_at_most(distance(result, cases[i].own, other, 0), 0.02);
        }
    }
}

static void tiles_and_bands_do_not_show(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        const enum schedule schedule = i == 3 ? SCHEDULE_GPU : SCHEDULE_CPU;
        const int length = random_between(700, 800), breadth = random_between(3, 20);
        shoot(partial_drift, (const int[]){ i % 2 ? length : breadth, i % 2 ? breadth : length },
              i == 2 ? 3 : 1, 2, 2, 2);
        input[random_between(0, samples_of(&from) - 1)] = NAN;
        temporal = 1;
        enlarge_in(schedule, PRESET_FAST);
        keep_result();
        poison(schedule);
        enlarge_in_tiles(schedule, PRESET_FAST);
        const struct area last = poison(schedule);
        assert_true(i % 2 ? last.left > 0 : last.top > 0);
        assert_memory_equal(result, other, sizeof *result * frame_count * samples_of(&to));
    }
}

static const int small[] = { 48, 40 };

static void a_drifting_scene_gains_detail_in_any_unit(void **state)
{
    (void)state;
    static const float units[] = { 1, 0x1p-50F, 0x1p50F };
    for (int i = 0; i < 3; i++) {
        shoot(drift, small, i == 1 ? 3 : 1, i == 2 ? 3 : 2, 5, 0.3);
        for (int j = 0; j < frame_count * samples_of(&to); j++)
            input[j] *= units[i], truth[j] *= units[i];
        enlarge_both_ways(3);
        for (int t = 0; t < frame_count; t++)
            assert_at_most(1, gain_in_db(t));
    }
}

static void no_frame_loses_by_its_neighbours(void **state)
{
    (void)state;
    static film *const films[] = { still,     cuts, fade,  dissolve, refocusing,
                                   occlusion, rush, spots, caption,  translucent_caption };
    for (size_t i = 0; i < 2 * ARRAY_LEN(films); i++) {
        shoot(films[i / 2], small, 1, i % 2 ? 3 : 2, 4, 0.3);
        enlarge_both_ways(3);
        for (int t = 0; t < frame_count; t++)
            assert_at_most(-gain_in_db(t), 0.05);
    }
}

/* Compared with the same film without spots, in the same noise. */
static void a_blinking_spot_keeps_its_light_and_leaves_no_ghost(void **state)
{
    (void)state;
    shoot(spots, small, 1, 2, 5, 2);
    enlarge_both_ways(2);
    for (int t = 0; t < frame_count; t++) {
        for (int spot = 0; spot < 4; spot++) {
            double change = 0;
            for (int i = 0; i < 16; i++) {
                const int at = (t * to.height + 37 + i / 4) * to.width + 24 * spot + 9 + i % 4;
                change += (result[at] - other[at]) / 16;
            }
            assert_at_most(fabs(change), 2);
        }
    }
}

static void a_still_scene_flickers_less_than_with_lanczos(void **state)
{
    (void)state;
    static const struct {
        double scale, noise;
        int radius, channels;
    } cases[] = { { 2, 2, 3, 1 }, { 2, 15, 1, 3 }, { 1.25, 5, 2, 1 }, { 4, 5, 3, 1 } };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        shoot(still, small, cases[i].channels, cases[i].scale, 4, cases[i].noise);
        temporal = cases[i].radius;
        enlarge_in(SCHEDULE_CPU, PRESET_DEFAULT);
        for (ptrdiff_t j = 0; j < 2L * from.channels; j++) {
            const ptrdiff_t t = j / from.channels, c = j % from.channels;
            const struct sr_array frame = sr_array_read(input + t * samples_of(&from) + c,
                                                        from.width, from.height, from.channels);
            sr_array_write(sr_array_resize(frame, to.width, to.height, LANCZOS),
                           other + t * samples_of(&to) + c, to.channels);
        }
        sr_arrays_free();
        for (int t = 1; t < frame_count; t++)
            assert_at_most(distance(result, t, result, t - 1), 0.9 * distance(other, 1, other, 0));
    }
}

static void holes_stay_in_their_frame(void **state)
{
    (void)state;
    shoot(partial_drift, small, 1, 2, 3, 1);
    for (int i = 0; i < 30; i++)
        input[samples_of(&from) + (15 + i / 6) * from.width + 7 * (i % 6)] = i % 2 ? NAN : INFINITY;
    enlarge_both_ways(1);
    for (int i = 0; i < frame_count * samples_of(&to); i++)
        assert_true(isfinite(other[i]) ? fabsf(result[i] - other[i]) < 60 : !isfinite(result[i]));
    assert_at_most(0, gain_in_db(0));
}

static void flat_frames_of_any_size_stay_flat(void **state)
{
    (void)state;
    for (int i = 0; i < 12; i++) {
        shoot(still, (const int[]){ random_between(1, 1 + i), random_between(1, 12) },
              i % 4 ? 1 : 3, i ? 1 + 7 * erand48(seed) : 8,
              i == 1 ? MOST_FRAMES
              : i    ? 3
                     : 2,
              0);
        for (int j = 0; j < frame_count * samples_of(&from); j++)
            input[j] = (float)(100 * (int)(j / samples_of(&from) / 2));
        temporal = SR_LARGEST_TEMPORAL;
        enlarge_in(SCHEDULE_CPU,
                   i ? PRESET_FAST : PRESET_BEST); /* the first has the longest graph */
        for (int j = 0; j < frame_count * samples_of(&to); j++)
            assert_at_most(fabsf(result[j] - (float)(100 * (int)(j / samples_of(&to) / 2))), 0.01);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_agree_with_the_reference),
        cmocka_unit_test(tiles_and_bands_do_not_show),
        cmocka_unit_test(a_drifting_scene_gains_detail_in_any_unit),
        cmocka_unit_test(no_frame_loses_by_its_neighbours),
        cmocka_unit_test(a_blinking_spot_keeps_its_light_and_leaves_no_ghost),
        cmocka_unit_test(a_still_scene_flickers_less_than_with_lanczos),
        cmocka_unit_test(holes_stay_in_their_frame),
        cmocka_unit_test(flat_frames_of_any_size_stay_flat),
    };
    return run_device_tests(tests, open_contexts, close_contexts);
}
