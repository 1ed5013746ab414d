/* phase_looks.c: the looks of a product, from how its blocks compare with phase_law.h. */
#include "phase_looks.h"

#include "base/util.h"
#include "phase_law.h"

#include <math.h>

#define FLAT_RATIO 1.0001 /* of magnitudes that were set to a constant */
#define SIGNIFICANT 2     /* standard errors */

/* The nlsar_mean_ratio() of an SLC. A single-look interferogram has 1.23 or more. */
#define SLC_RATIO 1.11
#define RATIO_MARGIN 0.05 /* for a town's texture */
#define PRODUCT_RATIO 1.2
#define PRODUCT_SHARE 0.75 /* of the blocks */

/* Both grow as the looks fall, for the same scatter of the phase. */
enum clue { DOUBLED_PHASE, MAGNITUDE_RATIO };

/* How far the blocks lie above what the looks would give, in standard errors. */
static double excess_for(struct nlsar_phase_blocks blocks, enum clue clue, double looks)
{
    enum { STEPS = 24 };
    double lengths[STEPS + 1], expected[STEPS + 1], sum = 0, squares = 0;
    for (int i = 0; i <= STEPS; i++) {
        const double coherence = (double)i / STEPS;
        lengths[i] = pow(nlsar_mean_cosine(1, coherence, looks), 2);
        expected[i] = clue == DOUBLED_PHASE ? pow(nlsar_mean_cosine(2, coherence, looks), 2)
                                            : nlsar_mean_ratio(blocks.form, coherence, looks);
    }
    for (const struct nlsar_phase_block *block = blocks.first; block < blocks.first + blocks.count;
         block++) {
        double length = 0;
        for (int axis = 0; axis < 2; axis++) {
            /* Fringes that bend take four times as much at twice the lag, and leave the ratio
             * alone. */
            const float *l = block->lengths[axis];
            length +=
                (l[NOISE_LAG] + (clue == MAGNITUDE_RATIO) * (l[NOISE_LAG] - l[SIGNAL_LAG]) / 3) / 2;
        }
        length = fmin(length, 1);
        int i = 0;
        while (i < STEPS - 1 && lengths[i + 1] < length)
            i++;
        const double share = (length - lengths[i]) / fmax(lengths[i + 1] - lengths[i], 1e-9);
        const double excess = (clue == DOUBLED_PHASE ? block->doubled : block->ratio) -
                              expected[i] - share * (expected[i + 1] - expected[i]);
        sum += excess;
        squares += excess * excess;
    }
    return blocks.count < FEWEST_PHASE_BLOCKS
               ? 0
               : sum / sqrt(fmax(squares - sum * sum / blocks.count, 1e-12));
}

/* The nearest choice, or the first that the clue does not rule out. */
static double looks_by(struct nlsar_phase_blocks blocks, enum clue clue)
{
    static const double choices[] = { 1, 2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 56, 80 };
    size_t i = 0;
    while (i + 1 < ARRAY_LEN(choices) && excess_for(blocks, clue, choices[i]) < -SIGNIFICANT &&
           excess_for(blocks, clue, (choices[i] + choices[i + 1]) / 2) < 0)
        i++;
    return choices[i];
}

static double mean_ratio(struct nlsar_phase_blocks blocks)
{
    double sum = 0;
    for (const struct nlsar_phase_block *block = blocks.first; block < blocks.first + blocks.count;
         block++)
        sum += block->ratio;
    return sum / MAX(blocks.count, 1);
}

/* Magnitudes tell the looks far better than phases do, but texture makes them seem fewer. A rough
 * signal makes the phases' seem more. So only one look is ever sure, if all agrees with it. */
double nlsar_interferogram_looks(struct nlsar_phase_blocks blocks, bool *is_unsure)
{
    const enum clue clue = mean_ratio(blocks) > FLAT_RATIO ? MAGNITUDE_RATIO : DOUBLED_PHASE;
    const double by_phase = looks_by(blocks, DOUBLED_PHASE);
    const double looks =
        clue == DOUBLED_PHASE ? by_phase : fmax(floor(by_phase / 3), looks_by(blocks, clue));
    *is_unsure |= looks > 1 || by_phase > 2 || excess_for(blocks, clue, 2) < SIGNIFICANT ||
                  fabs(excess_for(blocks, clue, 1)) > 2 * SIGNIFICANT;
    return looks;
}

double nlsar_detected_pair_looks(struct nlsar_phase_blocks blocks)
{
    return mean_ratio(blocks) > FLAT_RATIO ? looks_by(blocks, MAGNITUDE_RATIO) : 0;
}

enum nlsar_magnitudes nlsar_magnitudes_judge(struct nlsar_phase_blocks blocks)
{
    int products = 0;
    for (int i = 0; i < blocks.count; i++)
        products += blocks.first[i].ratio > PRODUCT_RATIO;
    if (blocks.count >= FEWEST_PHASE_BLOCKS && products > PRODUCT_SHARE * blocks.count)
        return MAGNITUDES_OF_PRODUCT;
    const double excess = mean_ratio(blocks) - SLC_RATIO;
    if (excess >= RATIO_MARGIN)
        return MAGNITUDES_TOO_VARIED;
    return excess > -RATIO_MARGIN && looks_by(blocks, DOUBLED_PHASE) == 1 ? MAGNITUDES_OF_SLC
                                                                          : MAGNITUDES_OF_EITHER;
}
