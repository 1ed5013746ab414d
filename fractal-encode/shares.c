/* shares.c: the samples and bits that went to each block mode, and to the residual. */
#include "shares.h"

#include <math.h>

void shares_add(struct shares *sum, const struct shares *part)
{
    for (enum share share = 0; share < SHARES; share++) {
        sum->samples[share] += part->samples[share];
        sum->bits[share] += part->bits[share];
    }
}

void shares_note(json_t *stats, const struct shares *shares)
{
    static const char *const names[SHARES] = { "flat", "fractal", "motion", "skip", "residual" };
    double samples = 0, bits = 0;
    for (enum share share = 0; share < SHARES; share++) {
        samples += share != SHARE_RESIDUAL ? (double)shares->samples[share] : 0;
        bits += (double)shares->bits[share];
    }
    json_t *modes = json_object();
    for (enum share share = 0; share < SHARES; share++)
        json_object_set_new(modes, names[share],
                            json_pack("{sf sf}", "area",
                                      (double)shares->samples[share] / fmax(samples, 1), "bits",
                                      (double)shares->bits[share] / fmax(bits, 1)));
    json_object_set_new(stats, "modes", modes);
}
