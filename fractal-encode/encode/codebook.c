/* codebook.c: the paper's search of a pruned codebook of 8x8 domains for every 4x4 range. */
#include "analyser.h"

#include "base/report.h"

#include "opencl/pipeline.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ENTRIES = 1 << ENTRY_BITS, UNIT_NORM = 1 << 14, SAMPLES = CELL * CELL };

struct domain {
    int16_t direction[SAMPLES]; /* without the mean, of norm UNIT_NORM; zeros if it is flat */
    int energy;
    cl_short2 corner;
};

static struct domain domain_at(const uint8_t *half_plane, int stride, int x, int y)
{
    struct domain domain = { .corner.s = { (short)x, (short)y } };
    int values[SAMPLES], sum = 0;
    for (int i = 0; i < SAMPLES; i++)
        sum += values[i] = half_plane[(y + i / CELL) * stride + x + i % CELL];
    for (int i = 0; i < SAMPLES; i++) {
        values[i] = SAMPLES * values[i] - sum;
        domain.energy += values[i] * values[i];
    }
    const double factor = domain.energy ? UNIT_NORM / sqrt(domain.energy) : 0;
    for (int i = 0; i < SAMPLES; i++)
        domain.direction[i] = (int16_t)(values[i] * factor);
    return domain;
}

static int by_falling_energy(const void *left, const void *right)
{
    const struct domain *a = left, *b = right;
    if (a->energy != b->energy)
        return a->energy > b->energy ? -1 : 1;
    return a->corner.s[1] != b->corner.s[1] ? a->corner.s[1] - b->corner.s[1]
                                            : a->corner.s[0] - b->corner.s[0];
}

/* Correlation is blind to contrast, which seven scales cannot make up for. So a domain is compared
 * with the entries next to it in contrast: those of up to twice its energy. Flat ones are all
 * alike. */
static bool is_redundant(const struct domain *own, const struct domain *kept, int count, int limit)
{
    for (int k = count - 1; k >= 0 && kept[k].energy / 2 <= own->energy; k--) {
        int product = 0;
        for (int i = 0; i < SAMPLES; i++)
            product += own->direction[i] * kept[k].direction[i];
        if (abs(product) > limit || kept[k].energy == 0)
            return true;
    }
    return false;
}

/* No scale is above 1, so of two domains that are alike the stronger is kept. Returns the number of
 * entries. */
static int prune_plane(cl_short2 *entries, struct domain *domains, const uint8_t *half_plane,
                       struct frac_plane plane, double prune)
{
    int all = 0, count = 0;
    for (int y = 0; y + CELL <= plane.height / 2; y += CELL)
        for (int x = 0; x + CELL <= plane.width / 2; x += CELL)
            domains[all++] = domain_at(half_plane, plane.stride / 2, x, y);
    qsort(domains, (size_t)all, sizeof *domains, by_falling_energy);
    for (int i = 0; i < all && count < MOST_ENTRIES; i++) {
        if (prune < 1 &&
            is_redundant(&domains[i], domains, count, (int)(prune * UNIT_NORM * UNIT_NORM)))
            continue;
        entries[count] = domains[i].corner;
        domains[count++] = domains[i];
    }
    explain(NULL, "the codebook has %d of %d domains", count, all);
    return count;
}

int frac_codebook_prune(struct frac_analyser *analyser, const struct buffer *pyramid)
{
    struct frac_recon *recon = &analyser->recon;
    int *first = analyser->first_entry;
    struct queue *queue = &recon->queue;
    const struct frac_shape shape = recon->shape;
    const size_t samples = (size_t)picture_samples(shape), most = samples / 64;
    if (buffer_reserve_shared(queue, &analyser->entries, most * sizeof(cl_short2)) ||
        buffer_download(queue, pyramid, samples / 4) || queue_finish(queue))
        return -1;
    struct domain *domains = allocate(NULL, most, sizeof *domains);
    if (!domains)
        return -1;
    for (int i = 0; i < shape.planes; i++) {
        const struct frac_plane plane = plane_of(shape, i);
        first[i + 1] = first[i] + prune_plane((cl_short2 *)analyser->entries.host + first[i],
                                              domains, (uint8_t *)pyramid->host + plane.start / 4,
                                              plane, analyser->params->prune);
    }
    free(domains);
    return buffer_upload(queue, &analyser->entries, first[shape.planes] * sizeof(cl_short2));
}

static cl_mem key_frame(const struct frac_analyser *analyser)
{
    return analyser->recon.sides[EARLIER].phases.memory;
}

/* The scratch holds the scaled candidates. */
static int search_at_once(struct frac_analyser *analyser, int plane, cl_mem domains, int tolerance)
{
    struct frac_recon *recon = &analyser->recon;
    struct queue *queue = &recon->queue;
    const int first = analyser->first_entry[plane],
              count = analyser->first_entry[plane + 1] - first;
    cl_mem reference = key_frame(analyser);
    cl_program program = frac_recon_program(recon, PROGRAM_PAPER);
    const struct grid squares = square_grid(queue->device, plane_of(recon->shape, plane), 1);
    const struct grid chunks = { { DIV_UP((size_t)count, CHUNK), PAPER_SCALES },
                                 { squares.size[0] } };
    if (count > 0 && LAUNCH(queue, program, "scale_codebook", chunks, ARG(recon->shape), ARG(plane),
                            ARG(domains), ARG(analyser->entries.memory), ARG(first), ARG(count),
                            ARG(analyser->scratch.memory)) != 0)
        return -1;
    return LAUNCH(queue, program, "match_codebook", squares, ARG(recon->shape), ARG(plane),
                  ARG(analyser->source.memory), ARG(reference), ARG(analyser->entries.memory),
                  ARG(first), ARG(count), ARG(analyser->scratch.memory),
                  ARG(recon->code->host.header.steps), ARG(tolerance),
                  ARG(recon->code->cells.memory));
}

/* The scratch holds the ranges' keys. */
static int search_in_stream(struct frac_analyser *analyser, int plane, cl_mem domains,
                            int tolerance)
{
    struct frac_recon *recon = &analyser->recon;
    const int first = analyser->first_entry[plane],
              count = analyser->first_entry[plane + 1] - first;
    cl_mem reference = key_frame(analyser);
    for (int done = 0; done < MAX(count, 1); done += CHIP_ENTRIES) {
        const struct argument arguments[] = { ARG(recon->shape),
                                              ARG(plane),
                                              ARG(analyser->source.memory),
                                              ARG(reference),
                                              ARG(domains),
                                              ARG(analyser->entries.memory),
                                              ARG(first),
                                              ARG(count),
                                              ARG(done),
                                              ARG(recon->code->host.header.steps),
                                              ARG(tolerance),
                                              ARG(analyser->scratch.memory),
                                              ARG(recon->code->cells.memory),
                                              { 0 } };
        const struct stage stages[] = { { "feed_ranges", arguments },
                                        { "search_ranges", arguments },
                                        { "write_cells", arguments } };
        if (pipeline_run(&recon->queue, frac_recon_program(recon, PROGRAM_PAPER), stages,
                         ARRAY_LEN(stages)) != 0)
            return -1;
    }
    return 0;
}

int frac_codebook_search(struct frac_analyser *analyser, cl_mem domains, int tolerance)
{
    struct frac_recon *recon = &analyser->recon;
    /* The keys need less: a word for each cell. */
    const size_t chunks = DIV_UP((size_t)picture_samples(recon->shape) / 64, CHUNK) * PAPER_SCALES;
    if (buffer_reserve(&recon->queue, &analyser->scratch, chunks * CHUNK_BYTES) != 0)
        return -1;
    for (int i = 0; i < recon->shape.planes; i++)
        if ((recon->streams ? search_in_stream : search_at_once)(analyser, i, domains, tolerance))
            return -1;
    return 0;
}
