/* page_noise.c: whether one channel of one page has noise, and how much.
 *
 * Blocks vote. Constant ones do not, so that padding and saturation do not count, and a page with
 * no votes has no noise. Where neighbours mostly differ, noise is what a high-pass filter leaves:
 * more than rounding would, and spread evenly, where a ramp or a distance map leaves nothing but a
 * few creases. Where they often tie, there are labels or else counts of few photons. Counts are
 * independent, so a pixel is as like the next but one as the next; in labels it is not. */
#include "page_noise.h"

#include "base/report.h"
#include "base/util.h"
#include "noise/noise_order.h"

#include <stdlib.h>
#include <string.h>

enum {
    INNER = 16, /* a block's side, less the rim that only serves as neighbours */
    SIDE = INNER + 2,
    BLOCK_ROWS = 8,      /* spread down the page */
    STRETCHES = 4,       /* of a row of blocks */
    MOST_TRIES = 3,      /* to find a block in a stretch that has no constant area */
    FEWEST_PIXELS = 128, /* in blocks that vote for noise */
    FEWEST_HEIGHTS = 32
};

struct block {
    int width, height;      /* without the rim */
    int16_t at[SIDE][SIDE]; /* the values less `bias` */
    int bias;
    int16_t lowest, highest;
};

/* Counts of a block's pixels. Those with two directions count along rows and along columns. */
struct signs {
    int rough;   /* differ from some neighbour */
    int extrema; /* above all eight, or below */
    int spikes;  /* extrema whose neighbours are all equal */
    int at_lowest, at_highest;
    int raised, ties;    /* above the lowest; and equal to the next pixel too; two directions */
    int nearer, farther; /* to the next but one than to the next; two directions */
    int next,
        skipping; /* ties above the lowest: with the next alone, with the next but one alone */
};

/* What the second difference in both directions leaves, as the noise that would leave as much. */
struct detail {
    double mean_value, mean_size, variance;
    double coarse_variance; /* the same for the first difference */
    double wide_variance;   /* and for that between pixels two apart */
};

struct tally {
    int noisy, drawn; /* pixels in blocks with that vote */
    int spiky;        /* and in those with spikes on a floor: photons, or marked points */
    int heights, repeats, last_height, greatest_height; /* of those spikes */
    int64_t height_sum;
    size_t ratio_count;
    double ratios[BLOCK_ROWS * STRETCHES * MOST_TRIES]; /* of variances: measured over predicted */
};

static void load_block(struct block *block, const uint8_t *rows, const struct page *page, int left,
                       int sample)
{
    const bool is_wide = sample_info[page->type].bytes == 2;
    const int flip = page->type == SAMPLE_U16 ? 0x8000 : page->type == SAMPLE_I8 ? 0x80 : 0;
    block->bias = is_wide ? flip : -flip;
    const size_t step = page->channels;
    int16_t lowest = INT16_MAX, highest = INT16_MIN;
    for (int y = 0; y < block->height + 2; y++) {
        size_t i = ((size_t)y * page->width + left) * step + sample;
        for (int x = 0; x < block->width + 2; x++, i += step) {
            const int16_t value =
                (int16_t)(flip ^ (is_wide ? ((const uint16_t *)rows)[i] : rows[i]));
            block->at[y][x] = value;
            lowest = MIN(lowest, value);
            highest = MAX(highest, value);
        }
    }
    block->lowest = lowest;
    block->highest = highest;
}

static uint16_t distance(int16_t a, int16_t b)
{
    return (uint16_t)(MAX(a, b) - MIN(a, b));
}

/* Each column has its own counts, which lets the compiler use vectors. */
static void count_extrema(struct signs *signs, const struct block *block)
{
    uint16_t rough[INNER] = { 0 }, extrema[INNER] = { 0 }, spikes[INNER] = { 0 };
    uint16_t at_lowest[INNER] = { 0 }, at_highest[INNER] = { 0 };
    for (int y = 0; y < block->height; y++) {
        int16_t low[INNER], high[INNER];
        memcpy(low, block->at[y], sizeof low);
        memcpy(high, block->at[y], sizeof high);
        for (int k = 1; k < 9; k += 1 + (k == 3)) {
            const int16_t *neighbours = &block->at[y + k / 3][k % 3];
            for (int x = 0; x < INNER; x++) {
                low[x] = MIN(low[x], neighbours[x]);
                high[x] = MAX(high[x], neighbours[x]);
            }
        }
        for (int x = 0; x < INNER; x++) {
            const int16_t value = block->at[y + 1][x + 1];
            rough[x] += (value != low[x]) | (value != high[x]);
            extrema[x] += (value < low[x]) | (value > high[x]);
            spikes[x] += (value != low[x]) & (low[x] == high[x]);
            at_lowest[x] += value == block->lowest;
            at_highest[x] += value == block->highest;
        }
    }
    for (int x = 0; x < block->width; x++) {
        signs->rough += rough[x];
        signs->extrema += extrema[x];
        signs->spikes += spikes[x];
        signs->at_lowest += at_lowest[x];
        signs->at_highest += at_highest[x];
    }
}

/* Adds the counts of the direction (dx, dy). */
static void count_likeness(struct signs *signs, const struct block *block, int dx, int dy)
{
    uint16_t ties[INNER] = { 0 }, nearer[INNER] = { 0 }, farther[INNER] = { 0 };
    uint16_t raised[INNER] = { 0 }, next[INNER] = { 0 }, skipping[INNER] = { 0 };
    for (int y = 0; y < block->height; y++) {
        const int16_t *first = block->at[y], *second = &block->at[y + dy][dx];
        const int16_t *third = &block->at[y + dy + dy][dx + dx];
        for (int x = 0; x < INNER; x++) {
            const uint16_t one = distance(first[x], second[x]), two = distance(first[x], third[x]);
            const bool is_raised = first[x] != block->lowest;
            raised[x] += is_raised;
            ties[x] += is_raised & (one == 0);
            nearer[x] += two < one;
            farther[x] += two > one;
            next[x] += is_raised & (one == 0) & (two != 0);
            skipping[x] += is_raised & (one != 0) & (two == 0);
        }
    }
    for (int x = 0; x < block->width; x++) {
        signs->raised += raised[x];
        signs->ties += ties[x];
        signs->nearer += nearer[x];
        signs->farther += farther[x];
        signs->next += next[x];
        signs->skipping += skipping[x];
    }
}

/* The filters' squared weights add up to 36, 4 and 4. Integers make the sums exact. */
static struct detail measure_detail(const struct block *block)
{
    int64_t values = 0, sizes = 0, squares = 0, coarse_squares = 0, wide_squares = 0;
    for (int y = 0; y < block->height; y++) {
        const int16_t *up = block->at[y], *row = block->at[y + 1], *down = block->at[y + 2];
        int slopes[SIDE], bends[SIDE];
        for (int x = 0; x < SIDE; x++) {
            slopes[x] = up[x] - row[x];
            bends[x] = up[x] - 2 * row[x] + down[x];
        }
        for (int x = 0; x < block->width; x++) {
            const int64_t coarse = slopes[x] - slopes[x + 1];
            const int64_t fine = bends[x] - 2 * bends[x + 1] + bends[x + 2];
            const int64_t wide = up[x] - up[x + 2] - down[x] + down[x + 2];
            values += row[x + 1];
            sizes += llabs(fine);
            squares += fine * fine;
            coarse_squares += coarse * coarse;
            wide_squares += wide * wide;
        }
    }
    const double pixels = block->width * block->height;
    return (struct detail){ (double)values / pixels + block->bias, (double)sizes / pixels / 6,
                            (double)squares / pixels / 36, (double)coarse_squares / pixels / 4,
                            (double)wide_squares / pixels / 4 };
}

/* For Gaussian noise the mean size squared is 0.64 of the variance. The two variances are equal if
 * it is white, and 1 to 4 after a microscope's resampling. Rounding has the variance 1/12. */
static bool is_even_noise(const struct detail *detail)
{
    return detail->variance > 0.2 && 6 * detail->variance > detail->coarse_variance &&
           detail->mean_size * detail->mean_size > 0.53 * detail->variance;
}

/* White noise of deviation s ties with the next pixel in 0.28 / s of the cases, and correlated
 * noise somewhat more often. Labels tie often however much they differ. The lowest value may be a
 * floor that clips the noise, so its ties do not count. */
static bool has_few_ties(const struct signs *signs, const struct detail *detail)
{
    return 8 * signs->ties < signs->raised ||
           signs->ties * fmax(sqrt(detail->variance), 1.2) < 0.5 * signs->raised;
}

/* Noise that varies within a block is not even, but still has a mark in the order of the values.
 * White noise has 22% extrema and is nearer in half of the cases; correlated noise has less. Pixels
 * that are clipped to the lowest value have no order. */
static bool is_disordered(const struct signs *signs)
{
    return 10 * signs->nearer >= 3 * (signs->nearer + signs->farther) &&
           12 * signs->extrema >= MIN(signs->rough, signs->raised / 2);
}

/* Independent counts are nearer in half of the cases, and have at least 4% extrema. Where an eighth
 * of a block is constant, they are so rare that over 2% are spikes. */
static bool are_counts(const struct signs *signs, bool has_constant_area)
{
    return 100 * signs->nearer >= 43 * (signs->nearer + signs->farther) &&
           signs->next <= 2 * signs->skipping + 4 &&
           64 * (has_constant_area ? signs->spikes : signs->extrema) >= signs->rough;
}

static void add_heights(struct tally *tally, const struct block *block)
{
    for (int y = 1; y <= block->height; y++)
        for (int x = 1; x <= block->width; x++) {
            const int height = block->at[y][x] - block->lowest;
            if (height == 0)
                continue;
            tally->heights++;
            tally->repeats += height == tally->last_height;
            tally->last_height = height;
            tally->greatest_height = MAX(tally->greatest_height, height);
            tally->height_sum += height;
        }
}

/* Photons mostly have one height, or after a multiplier a long tail of them. Numbered points have
 * each height as often, so that the greatest is twice the mean. */
static bool are_photons(const struct tally *tally)
{
    return 5 * tally->repeats >= 2 * tally->heights ||
           (tally->heights >= FEWEST_HEIGHTS &&
            2 * (int64_t)tally->greatest_height * tally->heights > 5 * tally->height_sum);
}

/* The block's variance over the camera's. Detail can only add to it, and the wide filter passes
 * most of a noise that resampling has shared between neighbours. Clipping that spares the share p
 * of Gaussian noise leaves about p^1.5 of its variance. */
static double relative_variance(const struct signs *signs, const struct detail *detail, int pixels,
                                const struct channel_noise *noise)
{
    const double spared = 1 - (double)MAX(signs->at_lowest, signs->at_highest) / (pixels + 1);
    const double predicted = noise_variance(noise, detail->mean_value) * spared * sqrt(spared);
    /* The filter passes this share of correlated noise. */
    const double(*lags)[NOISE_LAGS] = &noise->correlation[NOISE_REACH];
    const double passed =
        1 - lags[0][NOISE_REACH + 2] - lags[2][NOISE_REACH] + lags[2][NOISE_REACH + 2];
    return detail->wide_variance / fmax(predicted * fmin(passed, 1), 1e-9);
}

/* Returns whether the block has no constant area. One that has may be the edge of noisy data, and
 * says less against noise. */
static bool vote(struct tally *tally, const struct block *block, const struct channel_noise *noise)
{
    struct signs signs = { 0 };
    count_extrema(&signs, block);
    count_likeness(&signs, block, 1, 0);
    count_likeness(&signs, block, 0, 1);
    const struct detail detail = measure_detail(block);
    const int pixels = block->width * block->height;
    const bool has_constant_area = 8 * signs.rough < 7 * pixels;
    const bool is_noise =
        (has_few_ties(&signs, &detail) && (is_even_noise(&detail) || is_disordered(&signs))) ||
        are_counts(&signs, has_constant_area);
    if (!is_noise) {
        tally->drawn += has_constant_area ? signs.rough / 4 : pixels;
    } else if (2 * signs.at_lowest > pixels) {
        tally->spiky += pixels;
        add_heights(tally, block);
    } else {
        tally->noisy += pixels;
    }
    tally->ratios[tally->ratio_count++] = relative_variance(&signs, &detail, pixels, noise);
    return !has_constant_area;
}

static void tally_rows(struct tally *tally, const uint8_t *rows, int count, const struct page *page,
                       const struct channel_noise *noise, int turn)
{
    struct block block = { .width = MIN(page->width - 2, INNER), .height = count - 2 };
    const int columns = (page->width - 2) / block.width, stretches = MIN(columns, STRETCHES);
    for (int i = 0; i < stretches; i++) {
        const int first = i * columns / stretches, length = (i + 1) * columns / stretches - first;
        const int start = 3 * turn % BLOCK_ROWS * length / BLOCK_ROWS;
        for (int k = 0, tries = 0; k < length && tries < MOST_TRIES; k++) {
            load_block(&block, rows, page, (first + (start + k) % length) * block.width,
                       noise->sample);
            if (block.lowest == block.highest)
                continue;
            if (vote(tally, &block, noise))
                break;
            tries++;
        }
    }
}

/* Each block bounds the noise, so the lower quartile serves: the others may hold more detail. The
 * deviation of n pixels is uncertain by about 1 / sqrt(n). */
static struct page_noise conclude(struct tally *tally)
{
    const int noisy = tally->noisy + (are_photons(tally) ? tally->spiky : 0);
    const int others = tally->drawn + tally->noisy + tally->spiky - noisy;
    if (noisy < FEWEST_PIXELS || noisy <= others)
        return (struct page_noise){ .kind = PLANE_NOISELESS };
    const double ratio = select_rank(tally->ratios, tally->ratio_count, tally->ratio_count / 4);
    return (struct page_noise){ PLANE_NOISY, (float)(sqrt(ratio) * (1 + 3 / sqrt(noisy))) };
}

int b3d_page_noise_measure(struct page_noise *samples, struct reader *reader,
                           const struct noise_model *model, size_t index, struct bytes *scratch)
{
    const struct page *page = &model->info->pages[index];
    if (page->width < 3 || page->height < 3)
        return 0;
    const int height = MIN(page->height, SIDE);
    const int block_rows = MIN((page->height - 2) / (height - 2), BLOCK_ROWS);
    bytes_clear(scratch);
    uint8_t *rows = bytes_extend(scratch, height * row_bytes(page));
    struct tally *tallies =
        rows ? allocate(model->info->name, page->channels, sizeof *tallies) : NULL;
    int status = tallies ? 0 : -1;
    for (int i = 0; status == 0 && i < block_rows; i++) {
        const int top = (2 * i + 1) * (page->height - height) / (2 * block_rows);
        status = reader_read(reader, index, (struct region){ 0, top, page->width, height }, rows);
        for (int sample = 0; status == 0 && sample < page->channels; sample++)
            if (sample != page->alpha)
                tally_rows(&tallies[sample], rows, height, page, noise_of(model, index, sample), i);
    }
    for (int sample = 0; status == 0 && sample < page->channels; sample++)
        samples[sample] = conclude(&tallies[sample]);
    free(tallies);
    return status;
}
