/* radar.c: a seeded polarimetric scene. */
#include "radar.h"

#include "base/report.h"
#include "simulation.h"

#include <math.h>
#include <stdlib.h>

enum { PERIOD = 256, HALF = PERIOD / 2, TARGET = 40 };

/* The covariance is this matrix times its adjoint. */
static void find_root(const struct radar_scene *scene, int x, int y, double complex root[3][3])
{
    double power = 1, coherence = 0.7, phase = 0.5, volume = 0.2;
    if (y < HALF && x >= HALF) {
        phase = 2 * M_PI * x / 24;
    } else if (y >= HALF && x >= HALF) {
        phase = 2 * M_PI * pow(hypot(x - 1.5 * HALF, y - 1.5 * HALF), 2) / 1536;
    } else if (y >= HALF) {
        const bool is_bright = (x / 32 + y / 32) % 2;
        power = is_bright ? 4 : 1;
        coherence = is_bright ? 0.85 : 0.6;
        phase = is_bright ? 1 : -1;
        volume = is_bright ? 0.1 : 0.6;
    }
    if (scene->coherence > 0)
        coherence = scene->coherence;
    root[0][0] = sqrt(power);
    root[1][1] = sqrt(power * volume);
    root[2][0] = sqrt(power) * coherence * cexp(-I * phase);
    root[2][2] = sqrt(power * (1 - coherence * coherence));
}

/* Each round sums 2x2 neighbours. The variance is 1, except in the last rows. */
static void draw_noise(const struct radar_scene *scene, unsigned short seed[3],
                       double complex (*noise)[3])
{
    const int count = scene->width * scene->height;
    const double energy = tgamma(2 * scene->blur + 1) / pow(tgamma(scene->blur + 1), 2);
    for (int channel = 0; channel < 3; channel++) {
        for (int i = 0; i < count; i++) {
            const double real = random_gaussian(seed);
            noise[i][channel] = (real + I * random_gaussian(seed)) / (M_SQRT2 * energy);
        }
        for (int round = 0; round < 2 * scene->blur; round++) {
            const int step = round % 2 ? scene->width : 1;
            for (int i = 0; i < count; i++)
                noise[i][channel] +=
                    i + step < count ? noise[i + step][channel] : I * noise[i][channel];
        }
    }
}

static void add_look(const struct radar_scene *scene, double complex (*noise)[3],
                     struct radar_sample *samples)
{
    for (int at = 0; at < scene->width * scene->height; at++) {
        const int x = scene->left + at % scene->width, y = scene->top + at / scene->width;
        const bool is_target = scene->has_target && x == TARGET && y == TARGET;
        double complex root[3][3] = { 0 };
        find_root(scene, x % PERIOD, y % PERIOD, root);
        struct radar_sample *sample = &samples[at];
        for (int i = 0; i < 3; i++)
            sample->vector[i] = is_target ? 10 * hypot(cabs(root[i][0]), i ? cabs(root[i][i]) : 0)
                                          : root[i][0] * noise[at][0] + root[i][1] * noise[at][1] +
                                                root[i][2] * noise[at][2];
        for (int i = 0; i < 9; i++) {
            const double complex *a = root[i / 3], *b = root[i % 3];
            sample->matrix[i / 3][i % 3] +=
                scene->looks ? sample->vector[i / 3] * conj(sample->vector[i % 3]) / scene->looks
                             : a[0] * conj(b[0]) + a[1] * conj(b[1]) + a[2] * conj(b[2]);
        }
    }
}

struct radar_sample *radar_draw(const struct radar_scene *scene)
{
    const size_t count = (size_t)scene->width * scene->height;
    unsigned short seed[3] = { 7, scene->seed, 11 };
    double complex(*noise)[3] = allocate(NULL, count, sizeof *noise);
    struct radar_sample *samples = noise ? allocate(NULL, count, sizeof *samples) : NULL;
    for (int look = 0; samples && (look == 0 || look < scene->looks); look++) {
        draw_noise(scene, seed, noise);
        add_look(scene, noise, samples);
    }
    free(noise);
    return samples;
}
