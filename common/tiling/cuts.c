/* cuts.c: how a page is cut into bands and tiles that fit a memory budget. */
#include "cuts.h"

#include "base/util.h"

#include <math.h>

/* Equal pieces, as few as `room` allows; each but a single one has a halo on both sides. */
static int piece_size(int size, double room, int halo, int cell)
{
    if (size <= room)
        return ROUND_UP(size, cell);
    const int largest = MAX((int)((room - 2 * halo) / cell), 1) * cell;
    return ROUND_UP(DIV_UP(size, DIV_UP(size, largest)), cell);
}

double cuts_choose(struct cuts *cuts, const struct demand *demand)
{
    const int width = demand->width, height = demand->height, halo = demand->halo;
    const int slack = demand->slack;
    const double band_rows = (double)demand->band_budget / (double)demand->band_pixel_bytes / width;
    const double area = (double)demand->tile_budget / (double)demand->tile_pixel_bytes;
    /* A square tile has the least halo, unless the page is narrower than that square. GPUs allow
     * 65,535 work-groups down a grid. */
    const double tile_rows = fmin(fmax(sqrt(area), area / (width + slack)) - slack, 32768);
    cuts->band_height = piece_size(height, fmin(band_rows, tile_rows), halo, demand->cell);
    if (demand->ways > 1) {
        const int bands = ROUND_UP(DIV_UP(height, cuts->band_height), demand->ways);
        cuts->band_height = ROUND_UP(DIV_UP(height, bands), demand->cell);
    }
    const int rows = MIN(cuts->band_height + 2 * halo, height);
    cuts->tile_width = piece_size(width, area / (rows + slack) - slack, halo, demand->cell);
    const int columns = MIN(cuts->tile_width + 2 * halo, width);
    return fmax(rows / band_rows, (double)(rows + slack) * (columns + slack) / area);
}
