/* simulation.c: seeded scenes and cameras. */
#include "simulation.h"

#include <math.h>
#include <stdlib.h>

double random_gaussian(unsigned short seed[3])
{
    const double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

/* Counts the uniform factors that it takes to fall below exp(-mean). */
double random_poisson(unsigned short seed[3], double mean)
{
    int count = 0;
    for (double product = exp(mean) * erand48(seed); product > 1; count++)
        product *= erand48(seed);
    return count;
}

double simulated_scene(int x, int y)
{
    const double wave = 0.5 + 0.5 * sin(x / 37.0) * cos(y / 29.0);
    const double disc = hypot(x % 61 - 30, y % 53 - 26) < 14 ? 0.6 : 1;
    const double stripes = x % 256 > 190 ? 0.8 + 0.2 * sin(1.1 * x + 0.002 * y * y) : 1;
    return wave * wave * disc * stripes;
}

double simulated_pixel(unsigned short seed[3], struct simulated_camera camera, double photons)
{
    const double counted = random_poisson(seed, photons);
    const double electrons = counted + camera.read_noise * random_gaussian(seed);
    return fmax(rint(camera.offset + camera.gain * electrons), 0);
}
