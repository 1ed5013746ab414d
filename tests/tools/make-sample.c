/* make-sample.c: draws a scene, and saves it both clean and with seeded noise.
 *
 * grey and colour are 8-bit, with Gaussian noise of sigma 25. camera is 16-bit, with the noise
 * of the camera below. scmos is that with fixed columns, hot pixels and flickering rows, and has
 * dark frames in place of the clean scene. Pages drift by a pixel each. */
#include "base/report.h"
#include "tests/unit/picture.h"
#include "tests/unit/simulation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIGMA = 25, DARKEST_PHOTONS = 5, PHOTON_RANGE = 200, CELL = 64 };

static const struct simulated_camera camera = { .gain = 2, .offset = 100, .read_noise = 1.5 };

static unsigned short seed[3] = { 1, 2, 3 };

/* A fixed number from 0 to 1 for each cell and purpose. */
static double trait(int column, int row, int purpose)
{
    return fmod(fabs(sin(column * 12.9 + row * 78.2 + purpose * 37.7 + 1)) * 4375.85, 1);
}

/* From 0 to 1: a smooth background and, in each cell of a grid, a plain or striped disc. */
static double scene(int x, int y, int channel)
{
    const int column = x / CELL, row = y / CELL;
    const double dx = x % CELL - CELL * (0.4 + 0.2 * trait(column, row, 0));
    const double dy = y % CELL - CELL * (0.4 + 0.2 * trait(column, row, 1));
    const double radius = CELL * (0.2 + 0.18 * trait(column, row, 2));
    const double cover = fmin(fmax(radius - hypot(dx, dy), 0), 1);
    const double angle = M_PI * trait(column, row, 3);
    const double stripes = (column + row) % 2 * sin(0.8 * (dx * cos(angle) + dy * sin(angle)));
    const double disc =
        0.45 + 0.2 * trait(column, row, 4) + 0.2 * trait(column, row, 5 + channel) + 0.12 * stripes;
    const double background = 0.2 + 0.15 * sin(x / 70.0 + 0.4 * channel) * cos(y / 50.0);
    return cover * disc + (1 - cover) * background;
}

static void draw(struct picture *picture, bool is_noisy)
{
    for (size_t i = 0; i < picture_size(picture); i++) {
        const size_t pixel = i / picture->channels, line = pixel / picture->width;
        const double light = scene((int)(pixel % picture->width + line / picture->height),
                                   (int)(line % picture->height), (int)(i % picture->channels));
        if (picture->type == SAMPLE_U8) {
            picture->values[i] =
                (float)(32 + 200 * light + (is_noisy ? SIGMA * random_gaussian(seed) : 0));
            continue;
        }
        const double photons = DARKEST_PHOTONS + PHOTON_RANGE * light * light;
        picture->values[i] = (float)(is_noisy ? simulated_pixel(seed, camera, photons)
                                              : camera.offset + camera.gain * photons);
    }
}

static void draw_scmos(struct picture *picture, bool is_lit)
{
    if (is_lit)
        draw(picture, true);
    double flicker = 0;
    for (size_t i = 0; i < picture_size(picture); i++) {
        const int x = (int)(i % picture->width), y = (int)(i / picture->width % picture->height);
        flicker = x == 0 ? 3 * random_gaussian(seed) : flicker;
        picture->values[i] =
            (float)((is_lit ? picture->values[i] : simulated_pixel(seed, camera, 0)) + flicker +
                    10 * (trait(x, 0, 8) - 0.5) + (trait(x, y, 9) < 0.002 ? 150 : 0));
    }
}

int main(int argc, char **argv)
{
    report_setup("make-sample", VERBOSITY_NORMAL);
    const char *kind = argc == 7 ? argv[1] : "";
    const bool is_colour = strcmp(kind, "colour") == 0, is_scmos = strcmp(kind, "scmos") == 0;
    const bool is_camera = is_scmos || strcmp(kind, "camera") == 0;
    if (!is_colour && !is_camera && strcmp(kind, "grey") != 0) {
        fail(NULL, "give grey|colour|camera|scmos WIDTH HEIGHT PAGES CLEAN NOISY");
        return EXIT_FAILURE;
    }
    struct picture picture = { .width = (int)strtol(argv[2], NULL, 10),
                               .height = (int)strtol(argv[3], NULL, 10),
                               .pages = (int)strtol(argv[4], NULL, 10),
                               .channels = is_colour ? 3 : 1,
                               .type = is_camera ? SAMPLE_U16 : SAMPLE_U8 };
    picture.values = allocate(NULL, picture_size(&picture), sizeof(float));
    int status = picture.values ? 0 : -1;
    for (int is_noisy = 0; is_noisy <= 1 && status == 0; is_noisy++) {
        (is_scmos ? draw_scmos : draw)(&picture, is_noisy);
        status = picture_save(&picture, argv[5 + is_noisy]);
    }
    free(picture.values);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
