/* curve.c: measure the noise's variance in bins of brightness.
 *
 * Each block's coefficients are split in two. The probe, where noise stands out most from the
 * 1/f^3 power of a scene, measures the variance. The guard, all the rest, says how much structure
 * the block holds. The two are independent in Gaussian noise, so preferring blocks with a quiet
 * guard does not bias the probe (Ponomarenko et al., 2007). */
#include "curve.h"

#include "base/util.h"
#include "noise/noise_order.h"

enum {
    PROBES = 28,
    FRINGE = 15,      /* the guard's coefficients that are most like the probe's */
    CORNER_FROM = 11, /* u + v of the highest frequencies */
    CORNERS = 10,
    BINS_BY_COUNT = 12,
    BINS_BY_LEVEL = CURVE_MOST_POINTS - BINS_BY_COUNT - 2
};

/* How far real cameras depart from the model: no point is surer than this. */
static const double MODEL_ERROR = 0.02;

/* Weights under which each set's power has the pixel variance as its mean. */
struct coefficient_sets {
    float probe[BLOCK_AREA], guard[BLOCK_AREA], fringe[BLOCK_AREA];
    float corner[BLOCK_AREA]; /* for white noise */
    bool with_corners;
};

static void choose_weights(struct coefficient_sets *sets, const double spectrum[BLOCK_AREA])
{
    double merits[BLOCK_AREA];
    for (int k = 0; k < BLOCK_AREA; k++) {
        /* u + v, since edges along an axis reach far into the first row and column. */
        const int frequency = k % BLOCK_SIDE + k / BLOCK_SIDE;
        merits[k] = spectrum[k] * frequency * frequency * frequency;
    }
    double guards = 0;
    for (int k = 1; k < BLOCK_AREA; k++) {
        int rank = 0;
        for (int other = 1; other < BLOCK_AREA; other++)
            rank += merits[other] > merits[k] || (merits[other] == merits[k] && other < k);
        if (rank < PROBES) {
            sets->probe[k] = (float)(1 / (PROBES * spectrum[k]));
            continue;
        }
        const double weight = squared_frequency(k) == 1 ? 0.1 : 1; /* a slope is harmless */
        sets->guard[k] = (float)(weight / spectrum[k]);
        guards += weight;
        if (rank < PROBES + FRINGE)
            sets->fringe[k] = (float)(1 / (FRINGE * spectrum[k]));
    }
    for (int k = 1; k < BLOCK_AREA; k++) {
        sets->guard[k] /= (float)guards;
        sets->corner[k] = k % BLOCK_SIDE + k / BLOCK_SIDE >= CORNER_FROM ? 1.0F / CORNERS : 0;
    }
}

/* The median probe of the quarter of the blocks with the quietest guards. */
static double first_guess(const double *probe, const double *guard, double *work, size_t count)
{
    for (size_t i = 0; i < count; i++)
        work[i] = guard[i];
    const double quiet = select_rank(work, count, count / 4);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        work[kept] = probe[i];
        kept += guard[i] <= quiet;
    }
    return select_rank(work, kept, kept / 2);
}

/* 1 for a set whose power is that of noise, falling towards 0 with structure. */
static double quietness(double power)
{
    const double excess = (power - 1 + fabs(power - 1)) * (0.5 / 0.35);
    const double root = 1 / (1 + excess * excess);
    return root * root;
}

/* From powers in units of the noise's variance. The limits on the probe, which stop hot pixels, lie
 * too far out in its distribution to bias it. The fringe admits steep but smooth blocks where there
 * are no flat ones. */
static double block_weight(double probe, double guard, double fringe)
{
    return probe > 2.5 || probe < 0.2 ? 0 : quietness(guard) + 0.05 * quietness(fringe);
}

static struct curve_point measure_bin(const struct noise_blocks *blocks, size_t first, size_t count,
                                      const struct coefficient_sets *sets)
{
    const struct noise_block *bin = blocks->blocks + first;
    double *probe = blocks->scratch, *guard = probe + count, *fringes = guard + count,
           *weights = fringes + count;
    for (size_t i = 0; i < count; i++) {
        /* The floors are a float's rounding; they keep the ratios below finite. */
        probe[i] = MAX(block_power(&bin[i], sets->probe), 1e-15 * bin[i].energy);
        guard[i] = MIN(block_power(&bin[i], sets->guard), 1e15 * probe[i]);
        fringes[i] = block_power(&bin[i], sets->fringe);
    }
    double variance = first_guess(probe, guard, weights, count), total = 0;
    for (int round = 0; round < 3; round++) {
        const double per_variance = 1 / variance;
        double sum = 0;
        total = 0;
        for (size_t i = 0; i < count; i++) {
            weights[i] = block_weight(probe[i] * per_variance, guard[i] * per_variance,
                                      fringes[i] * per_variance);
            total += weights[i];
            sum += weights[i] * probe[i];
        }
        variance = sum / total; /* of the probes within the limits, some stay so */
    }

    struct curve_point point = { .level = bin->level,
                                 .variance = variance,
                                 .all_blocks = (double)count };
    const double per_total = 1 / total, per_variance = 1 / variance;
    double squares = 0, fringe = 0, excess = 0;
    for (size_t i = 0; i < count; i++) {
        const double weight = weights[i] * per_total, deviation = probe[i] * per_variance - 1;
        squares += weight * weight;
        fringe += weight * fringes[i] * per_variance;
        point.blocks += (weights[i] > 0) & (fringes[i] < 2 * variance);
        if (sets->with_corners)
            point.corner += weight * block_power(&bin[i], sets->corner);
        excess += weight * guard[i] * per_variance;
        point.level += weight * (bin[i].level - bin->level);
        point.scatter += weight * deviation * deviation * PROBES / 2;
        point.at_lowest += weight * bin[i].at_lowest / BLOCK_AREA;
        point.at_highest += weight * bin[i].at_highest / BLOCK_AREA;
    }
    /* Chance, and texture, which leaks into the probe if it shows in the guard. */
    const double chance = 2.0 / PROBES * MIN(squares * blocks->overlap, 1);
    const double leak = 0.4 * MAX(fringe - 1, 0) + 0.05 * log(MAX(excess, 1));
    point.chance = sqrt(chance);
    point.error = sqrt(chance + leak * leak + MODEL_ERROR * MODEL_ERROR);
    return point;
}

/* Noise alone spreads the means of a flat area over about half a pixel's standard deviation. Bins
 * within that spread would differ in level but not in signal, and so flatten the line. */
static void merge_chance_neighbours(struct noise_curve *curve)
{
    size_t kept = 0;
    double precision = pow(curve->points->error, -2); /* summed over those merged into the last */
    for (size_t i = 1; i < curve->count; i++) {
        struct curve_point *last = &curve->points[kept];
        const struct curve_point next = curve->points[i];
        const double rise = next.level - last->level;
        const double gap = fabs(log(next.variance / last->variance));
        if (rise * rise > 0.15 * last->variance || gap > 2 * (last->error + next.error)) {
            curve->points[++kept] = next;
            precision = pow(next.error, -2);
            continue;
        }
        precision += pow(next.error, -2);
        const double share = pow(next.error, -2) / precision;
        last->level += share * rise;
        last->variance += share * (next.variance - last->variance);
        last->corner += share * (next.corner - last->corner);
        last->chance = hypot((1 - share) * last->chance, share * next.chance);
        last->scatter += share * (next.scatter - last->scatter);
        last->at_lowest += share * (next.at_lowest - last->at_lowest);
        last->at_highest += share * (next.at_highest - last->at_highest);
        last->blocks += next.blocks;
        last->all_blocks += next.all_blocks;
        last->error = MAX(1 / sqrt(precision), MODEL_ERROR);
    }
    curve->count = kept + 1;
}

void noise_curve_measure(struct noise_curve *curve, const struct noise_blocks *blocks,
                         const double spectrum[BLOCK_AREA], bool with_corners)
{
    struct coefficient_sets sets = { .with_corners = with_corners };
    choose_weights(&sets, spectrum);
    /* A bin ends when it is full or wide. Width is in the square root of the level, which gives
     * the dark end, where variance changes fastest, the narrowest bins. */
    const struct noise_block *all = blocks->blocks;
    const size_t count = blocks->count;
    const size_t fewest = MIN(count, MAX(6 * (size_t)blocks->overlap, count / 2048));
    const size_t full = MAX(DIV_UP(count, BINS_BY_COUNT), fewest);
    const double wide = sqrt(all[count - fewest].level - all->level) / BINS_BY_LEVEL;
    curve->count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        const double root = sqrt(all[first].level - all->level) + wide;
        end = first + fewest;
        while (end < count && end - first < full && all[end].level - all->level <= root * root)
            end++;
        if (count - end < fewest || curve->count + 1 == CURVE_MOST_POINTS)
            end = count;
        curve->points[curve->count++] = measure_bin(blocks, first, end - first, &sets);
    }
    merge_chance_neighbours(curve);
}
