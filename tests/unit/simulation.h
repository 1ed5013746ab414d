/* simulation.h: seeded scenes and cameras. `seed` is the state of erand48(). */
#ifndef CLPIX_SIMULATION_H
#define CLPIX_SIMULATION_H

struct simulated_camera {
    double gain, offset;
    double read_noise; /* electrons */
};

double random_gaussian(unsigned short seed[3]);

/* For a mean under 700. */
double random_poisson(unsigned short seed[3], double mean);

/* From 0 to 1: shading, discs with sharp edges, and an area of fine stripes. */
double simulated_scene(int x, int y);

/* One pixel, rounded to a whole number and clipped at 0. */
double simulated_pixel(unsigned short seed[3], struct simulated_camera camera, double photons);

#endif
