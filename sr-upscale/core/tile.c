/* tile.c: what a graph must compute for one area of the output, and where its planes go.
 *
 * The area is traced back through the operations, each of which asks for all that it reads. So a
 * pixel has the same value in any tile, and each plane has only the halo that it needs. */
#include "tile.h"

#include "base/util.h"

/* Room around a plane for the lanes, runs and cells that stick out of an area. */
enum { LINE = RUN_COLUMNS, LEFT_ROOM = LINE, RIGHT_ROOM = 2 * LINE };

static void include(struct area *whole, struct area part)
{
    if (whole->right == whole->left)
        *whole = part;
    else if (part.right > part.left)
        *whole = (struct area){ MIN(whole->left, part.left), MIN(whole->top, part.top),
                                MAX(whole->right, part.right), MAX(whole->bottom, part.bottom) };
}

static struct area grown(struct area area, int before, int after)
{
    return (struct area){ area.left - before, area.top - before, area.right + after,
                          area.bottom + after };
}

static struct area scaled(struct area area, int across, int down)
{
    return (struct area){ area.left * across, area.top * down, area.right * across,
                          area.bottom * down };
}

/* The blocks of the given size that the area touches. */
static struct area blocks_covering(struct area area, int width, int height)
{
    return (struct area){ floor_div(area.left, width), floor_div(area.top, height),
                          floor_div(area.right - 1, width) + 1,
                          floor_div(area.bottom - 1, height) + 1 };
}

static struct area aligned(struct area area, int width, int height)
{
    return scaled(blocks_covering(area, width, height), width, height);
}

struct area sr_windows(struct search search, struct area cells)
{
    const struct area blocks = blocks_covering(cells, BLOCK_COLUMNS, BLOCK_ROWS);
    return (struct area){ window_start(search, 0, blocks.left), window_start(search, 1, blocks.top),
                          window_start(search, 0, blocks.right - 1) + search.window[0],
                          window_start(search, 1, blocks.bottom - 1) + search.window[1] };
}

struct area sr_window_pixels(struct search search, struct area cells)
{
    return grown(sr_windows(search, cells), 0, PATCH_SIDE - 1);
}

/* Along an axis, the cells of the page's blocks whose windows hold any of the pixels. */
static void cells_reaching(struct search search, int axis, int *begin, int *end)
{
    const int cells = axis ? BLOCK_ROWS : BLOCK_COLUMNS, side = cells * CELL_SIDE;
    const int final = (search.query_size[axis] - 1) / side;
    int first = MIN(MAX(*begin / side, 0), final), last = MIN(MAX((*end - 1) / side, 0), final);
    while (first > 0 &&
           window_start(search, axis, first - 1) + search.window[axis] + PATCH_SIDE - 1 > *begin)
        first--;
    while (last < final && window_start(search, axis, last + 1) < *end)
        last++;
    *begin = first * cells;
    *end = (last + 1) * cells;
}

/* A dictionary is eight times the size of its plane. A CPU makes it in strips, which stay in its
 * cache; they are tall enough that little is made twice. A GPU needs the larger launches. */
int sr_strip_rows(const struct sr_layer *layer, struct search search)
{
    return BLOCK_ROWS * (layer->is_for_gpu ? LONGEST_SIDE : search.window[1] * 2 / 3);
}

/* Room for the dictionary of any strip of `cells`. Windows are at most a block apart. */
static struct area dictionary_room(const struct sr_layer *layer, struct search search,
                                   struct area cells)
{
    const struct area all = sr_windows(search, cells);
    const int strip = sr_strip_rows(layer, search) * CELL_SIDE + search.window[1];
    return (struct area){ all.left, 0, all.right, MIN(all.bottom - all.top, strip) };
}

/* The input pixels that interpolate.cl reads for an area of the output. */
static struct area interpolated(const struct sr_axis axes[2], struct area area)
{
    const struct mapping across = sr_axis_mapping(axes[0]), down = sr_axis_mapping(axes[1]);
    const struct area corners = { mapped_position(across, area.left).pixel,
                                  mapped_position(down, area.top).pixel,
                                  mapped_position(across, area.right - 1).pixel,
                                  mapped_position(down, area.bottom - 1).pixel };
    return grown(corners, 0, 2);
}

static struct area reached(struct area area, struct sr_reach reach)
{
    area = grown(blocks_covering(scaled(area, reach.times, reach.times), reach.per, reach.per),
                 reach.margin, reach.margin);
    if (reach.size[0] == 0)
        return area;
    return (struct area){ MAX(area.left, -FRAME_BORDER), MAX(area.top, -FRAME_BORDER),
                          MIN(area.right, reach.size[0] + FRAME_BORDER),
                          MIN(area.bottom, reach.size[1] + FRAME_BORDER) };
}

/* Widens `area` to what the kernel takes, and sets what it reads of each source. */
static void find_reads(const struct sr_operation *operation, struct area *area,
                       struct area reads[MOST_OPERANDS])
{
    for (int i = 0; i < MOST_OPERANDS; i++)
        reads[i] = operation->reaches[i].per ? reached(*area, operation->reaches[i]) : *area;
    switch (operation->kernel) {
    case TRACK:
    case RETRACK:
    case POOL_MOTION:
    case MEASURE_BLOCKS:
    case JUDGE_BLOCKS:
    case PROJECT:
        return;
    case RESAMPLE:
        reads[0] = sr_filter_source(operation->filters, *area);
        if (operation->combination == BOTH)
            reads[1] = reads[0];
        return;
    case MATCH:
        *area = aligned(*area, BLOCK_COLUMNS, BLOCK_ROWS);
        reads[0] = scaled(grown(*area, 1, 0), CELL_SIDE, CELL_SIDE);
        reads[1] = reads[2] = sr_window_pixels(operation->search, *area);
        return;
    case SUM_CHANGES:
        cells_reaching(operation->search, 0, &area->left, &area->right);
        cells_reaching(operation->search, 1, &area->top, &area->bottom);
        reads[0] = *area;
        reads[1] = reads[2] = sr_window_pixels(operation->search, *area);
        return;
    case BLEND: /* the match has asked for the values */
        reads[0] = grown(blocks_covering(*area, CELL_SIDE, CELL_SIDE), 0, 1);
        reads[1] = (struct area){ 0 };
        *area = aligned(*area, CELL_SIDE, CELL_SIDE);
        reads[3] = reads[4] = interpolated(operation->axes, *area);
        return;
    case DEBLOCK:
        *area = aligned(*area, 8, 8);
        reads[0] = grown(*area, 8, 8);
        return;
    case INTERPOLATE_NOISE:
        reads[1] = interpolated(operation->axes, *area);
        break;
    case MEASURE_CONTRAST:
    case MEASURE_NOISE:
    case FIND_BOUNDS:
        reads[0] = grown(*area, BOUNDS_RADIUS, BOUNDS_RADIUS);
        break;
    case FIND_EXCESS:
    case ENCODE:
        reads[1] = reads[2] = reads[3] = interpolated(operation->axes, *area);
        break;
    default:
        break;
    }
    area->left = floor_div(area->left, LINE) * LINE;
}

/* What is needed of a plane, the last operation that reads it, and its place in the arena. */
struct allocation {
    struct area need;
    int last_use;
    size_t offset, words;
};

/* Puts a plane at the lowest offset where it overlaps none that operation `now` or a later one
 * uses. */
static void place(struct sr_tile *tile, struct allocation *allocations, int plane, int depth,
                  int now)
{
    struct allocation *own = &allocations[plane];
    struct area room = grown(own->need, CELL_SIDE - 1, CELL_SIDE - 1);
    room.left -= LEFT_ROOM;
    room.right += RIGHT_ROOM;
    room = aligned(room, LINE, RUN_ROWS);
    /* An odd number of cache lines, so that the rows of a patch do not compete for one set. */
    const int pitch = ((room.right - room.left) / LINE | 1) * LINE;
    own->words = (size_t)pitch * (room.bottom - room.top) * depth;
    for (int other = 1; other < plane; other++) {
        const struct allocation *taken = &allocations[other];
        if (taken->last_use >= now && own->offset < taken->offset + taken->words &&
            taken->offset < own->offset + own->words) {
            own->offset = taken->offset + taken->words;
            other = 0;
        }
    }
    tile->planes[plane] = (struct plane){ (int)own->offset, room.left, room.top, pitch };
    tile->arena_words = MAX(tile->arena_words, own->offset + own->words);
}

void sr_tile_plan(struct sr_tile *tile, const struct sr_graph *graph, const struct sr_layer *layer,
                  struct area area)
{
    struct allocation allocations[MOST_PLANES] = { 0 };
    struct area input = { 0 };
    for (int i = graph->operation_count - 1; i >= 0; i--) {
        const struct sr_operation *operation = &graph->operations[i];
        struct area made = operation->kernel == ENCODE ? area : (struct area){ 0 },
                    reads[MOST_OPERANDS];
        for (int j = 0; j < MOST_OPERANDS && operation->results[j]; j++)
            include(&made, allocations[operation->results[j]].need);
        for (int j = 0; j < MOST_OPERANDS && operation->results[j]; j++)
            allocations[operation->results[j]].need = made;
        find_reads(operation, &made, reads);
        if (operation->kernel == MATCH) {
            allocations[operation->results[0]].need = made;
            allocations[operation->results[1]].need =
                dictionary_room(layer, operation->search, made);
        }
        if (operation->kernel == SUM_CHANGES)
            include(&allocations[operation->results[0]].need, reads[1]);
        tile->areas[i] = made;
        for (int j = 0; j < MOST_OPERANDS && operation->results[j]; j++)
            allocations[operation->results[j]].last_use =
                MAX(allocations[operation->results[j]].last_use, i);
        for (int j = 0; j < MOST_OPERANDS; j++) {
            struct allocation *source = &allocations[operation->sources[j]];
            include(&source->need, reads[j]);
            source->last_use = MAX(source->last_use, i);
        }
        if (operation->kernel == DECODE)
            include(&input, made);
    }
    const int height = layer->from.height; /* rows beyond the page are mirrored into it */
    tile->top = MAX(MIN(input.top, 2 * height - input.bottom), 0);
    tile->bottom = MIN(MAX(input.bottom, -input.top), height);

    tile->arena_words = 0;
    tile->planes[0] = (struct plane){ 0 };
    for (int i = 0; i < graph->operation_count; i++)
        for (int j = 0, plane; j < MOST_OPERANDS && (plane = graph->operations[i].results[j]); j++)
            place(tile, allocations, plane, graph->depths[plane], i);
}
