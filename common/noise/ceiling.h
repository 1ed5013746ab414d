/* ceiling.h: the value at which a camera saturates, as the top of the histogram shows it. */
#ifndef CLPIX_CEILING_H
#define CLPIX_CEILING_H

#include "noise.h"

/* The two highest values so far, and how often each came. Starts as NO_TOP_VALUES. */
struct top_values {
    double value[2];
    size_t count[2];
};

#define NO_TOP_VALUES ((struct top_values){ .value = { -INFINITY, -INFINITY } })

/* The order of the additions does not matter. NaN is left out. */
static inline void top_values_add(struct top_values *top, double value, size_t count)
{
    if (!(value >= top->value[1]))
        return;
    if (value > top->value[0])
        *top = (struct top_values){ { value, top->value[0] }, { 0, top->count[0] } };
    else if (value < top->value[0] && value > top->value[1])
        *top = (struct top_values){ { top->value[0], value }, { top->count[0], 0 } };
    top->count[value < top->value[0]] += count;
}

/* Whether the highest value is a ceiling, and no ordinary maximum. */
bool top_values_are_clipped(const struct top_values *top);

/* Reads every pixel, and sets each channel's clip_high to the ceiling that its histogram shows; or
 * else to the lowest that it stays under, of the other channels' and the one that the file states.
 */
int ceiling_find(struct noise_model *model, struct reader *reader);

#endif
