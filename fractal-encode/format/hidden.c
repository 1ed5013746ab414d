/* hidden.c: replaces the colour of hidden pixels, so that it cannot bleed into visible ones.
 *
 * A pyramid of means, weighted by alpha, is built until the holes close. On the way back each hole
 * is interpolated from the level above. */
#include "alpha.h"

#include "base/report.h"
#include "base/util.h"

#include <stdlib.h>

/* A weight of 0 marks a hole. */
struct weighted {
    uint16_t value, weight;
};

static struct weighted mean_of(const struct weighted *level, int width, int height, int x, int y)
{
    uint64_t sum = 0, total = 0;
    for (int v = y; v < MIN(y + 2, height); v++) {
        for (int u = x; u < MIN(x + 2, width); u++) {
            sum += (uint64_t)level[v * width + u].value * level[v * width + u].weight;
            total += level[v * width + u].weight;
        }
    }
    return (struct weighted){ (uint16_t)(total ? (sum + total / 2) / total : 0),
                              (uint16_t)((total + 3) / 4) };
}

/* Bilinear among the four nearest samples of the coarse level that are not holes. */
static struct weighted interpolated(const struct weighted *coarse, int width, int height, int x,
                                    int y)
{
    int sum = 0, total = 0;
    for (int i = 0; i < 4; i++) {
        const int u = bounded(x / 2 + i % 2 * (x % 2 * 2 - 1), 0, width - 1),
                  v = bounded(y / 2 + i / 2 * (y % 2 * 2 - 1), 0, height - 1);
        const int weight = coarse[v * width + u].weight ? (3 - i % 2 * 2) * (3 - i / 2 * 2) : 0;
        sum += weight * coarse[v * width + u].value;
        total += weight;
    }
    return (struct weighted){ (uint16_t)(total ? (sum + total / 2) / total : 0), total > 0 };
}

/* The coarser levels go after this one. */
static void fill_level(struct weighted *level, int width, int height, int reach)
{
    if (reach == 0 || width * height == 1)
        return;
    struct weighted *coarse = level + (size_t)width * height;
    const int columns = DIV_UP(width, 2), rows = DIV_UP(height, 2);
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            coarse[y * columns + x] = mean_of(level, width, height, 2 * x, 2 * y);
    fill_level(coarse, columns, rows, reach / 2);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if (!level[y * width + x].weight)
                level[y * width + x] = interpolated(coarse, columns, rows, x, y);
}

int frac_fill_hidden(struct frac_channel channel, const struct frac_alpha *alpha, int reach)
{
    const int width = alpha->width, height = alpha->height;
    const uint16_t *weights = (const uint16_t *)alpha->values.data;
    /* Each level has at most half the samples of the one before, and one row and column more. */
    struct weighted *level = allocate(NULL, 2 * (size_t)(width + 4) * (height + 4), sizeof *level);
    if (!level)
        return -1;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            level[y * width + x] =
                (struct weighted){ channel_get(channel, x, y), weights[y * width + x] };
    fill_level(level, width, height, reach);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if (level[y * width + x].weight)
                channel_put(channel, x, y, level[y * width + x].value);
    free(level);
    return 0;
}
