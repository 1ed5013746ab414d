/* micro_manager.c: the JSON that Micro-Manager gives each page, and that after a file's header.
 *
 * NDTiff has no other description. A page's JSON there has an object "Axes", whose values are
 * numbers or names; older formats have an index for each of four axes. */
#include "tiff_reader.h"

#include <jansson.h>
#include <string.h>

enum { CHANNEL, SLICE, FRAME, POSITION, AXES, LARGEST_INDEX = 1 << 24 };

/* Most of the JSON is the state of the devices, which is not worth parsing. */
static json_t *member(const char *json, const char *quoted_key)
{
    const char *at = strstr(json, quoted_key);
    at = at ? at + strlen(quoted_key) + strspn(at + strlen(quoted_key), " \t\r\n") : "";
    return *at == ':' ? json_loads(at + 1, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

static const char *const axis_names[AXES] = { "channel", "z", "time", "position" };

static json_t *axes_of(const char *json)
{
    static const char *const keys[AXES] = { "\"ChannelIndex\"", "\"SliceIndex\"", "\"FrameIndex\"",
                                            "\"PositionIndex\"" };
    json_t *axes = member(json, "\"Axes\"");
    if (json_is_object(axes))
        return axes;
    json_decref(axes);
    axes = json_object();
    for (int i = 0; i < AXES; i++)
        json_object_set_new(axes, axis_names[i], member(json, keys[i]));
    return axes;
}

/* Numbers values in the order of their first appearance. */
static int number_of(json_t *seen, const json_t *value)
{
    char *key = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS);
    if (key && !json_object_get(seen, key))
        json_object_set_new(seen, key, json_integer((json_int_t)json_object_size(seen)));
    const int number = (int)json_integer_value(json_object_get(seen, key));
    free(key);
    return number;
}

/* Each combination of the further axes is a series. A place that is taken moves on in time. */
static void place_page(struct page *page, json_t *axes, json_t *const seen[AXES],
                       json_t *next_frame)
{
    int at[AXES];
    for (int i = 0; i < POSITION; i++) {
        const json_t *value = json_object_get(axes, axis_names[i]);
        const json_int_t index = json_integer_value(value);
        const bool is_index = json_is_integer(value) && index < LARGEST_INDEX &&
                              index >= (i == SLICE ? -LARGEST_INDEX : 0);
        at[i] = is_index ? (int)index : number_of(seen[i], value);
        json_object_del(axes, axis_names[i]);
    }
    json_object_set_new(axes, "", json_integer(page->series)); /* tells shapes apart */
    page->series = number_of(seen[POSITION], axes);
    page->c = at[CHANNEL];
    page->z = at[SLICE];
    char key[48];
    snprintf(key, sizeof key, "%d %d %d", page->series, page->c, page->z);
    page->t = MAX(at[FRAME], (int)json_integer_value(json_object_get(next_frame, key)));
    json_object_set_new(next_frame, key, json_integer(page->t + 1));
}

int micro_manager_place_pages(struct tiff_reader *tiff, struct tiff_stream *stream)
{
    json_t *const seen[AXES] = { json_object(), json_object(), json_object(), json_object() };
    json_t *next_frame = json_object();
    int status = 0, lowest = 0;
    for (size_t i = 0; i < tiff->count && status == 0; i++) {
        struct metadata metadata = { 0 };
        if (tiff_stream_select(stream, tiff->layouts[i].directory) != 0 ||
            tiff_get_field(stream, &metadata, FIELD_MICRO_MANAGER) != 0)
            status = -1;
        const char *json = metadata.fields[FIELD_MICRO_MANAGER].data;
        json_t *axes = axes_of(json ? json : "");
        place_page(&tiff->pages[i], axes, seen, next_frame);
        lowest = MIN(lowest, tiff->pages[i].z);
        json_decref(axes);
        metadata_free(&metadata);
    }
    for (size_t i = 0; i < tiff->count; i++)
        tiff->pages[i].z -= lowest;
    for (int i = 0; i < AXES; i++)
        json_decref(seen[i]);
    json_decref(next_frame);
    return status;
}

/* After TIFF's 8 bytes come four pairs of words: a mark and the offset of the index map, the same
 * for the display settings and the comments, and a mark and the length of the summary, which
 * follows. A block at an offset starts with a mark and a length too. NDTiff has only a summary. */
enum { PAIR = 8, DISPLAY_PAIR = 16, COMMENTS_PAIR = 24, SUMMARY_PAIR = 32, HEADER_END = 40 };
enum { SUMMARY_MARK = 2355492, DISPLAY_MARK = 483765892, COMMENTS_MARK = 99384722 };

enum { SUMMARY, DISPLAY, COMMENTS, BLOCKS };

static const uint32_t pairs[BLOCKS][2] = {
    [DISPLAY] = { DISPLAY_PAIR, DISPLAY_MARK }, [COMMENTS] = { COMMENTS_PAIR, COMMENTS_MARK }
};

/* Leaves the block empty unless it lies inside the file. */
static int measure_block(struct extent *block, const struct tiff_reader *tiff, uint64_t at)
{
    struct file *from = &tiff->reader->file;
    uint8_t pair[PAIR];
    if (at + PAIR > from->bytes)
        return 0;
    if (file_read_at(from, pair, PAIR, at) != 0)
        return -1;
    const uint64_t bytes = PAIR + number_from_bytes(tiff->is_big_endian, pair + 4, 4);
    if (at + bytes <= from->bytes && bytes <= MOST_METADATA_BYTES)
        *block = (struct extent){ at, bytes };
    return 0;
}

/* The blocks start empty. */
static int find_blocks(struct extent blocks[BLOCKS], const struct tiff_reader *tiff)
{
    struct file *from = &tiff->reader->file;
    const bool is_big_endian = tiff->is_big_endian;
    uint8_t header[HEADER_END] = { 0 };
    if (file_read_at(from, header, MIN(sizeof header, from->bytes), 0) != 0)
        return -1;
    size_t summary = DISPLAY_PAIR;
    while (summary <= SUMMARY_PAIR &&
           number_from_bytes(is_big_endian, header + summary, 4) != SUMMARY_MARK)
        summary += 4;
    if (summary > SUMMARY_PAIR || !tiff->reader->info.from_microscope)
        return 0;
    int status = measure_block(&blocks[SUMMARY], tiff, summary);
    for (int i = DISPLAY; i < BLOCKS && status == 0 && blocks[SUMMARY].offset == SUMMARY_PAIR;
         i++) {
        const uint8_t *pair = header + pairs[i][0];
        if (number_from_bytes(is_big_endian, pair, 4) == pairs[i][1])
            status = measure_block(&blocks[i], tiff, number_from_bytes(is_big_endian, pair + 4, 4));
    }
    return status;
}

int micro_manager_list_header(struct bytes *extents, const struct tiff_reader *tiff)
{
    struct extent blocks[BLOCKS] = { 0 };
    const int status = find_blocks(blocks, tiff);
    put_bytes(extents, blocks, sizeof blocks);
    put_bytes(extents, &(struct extent){ 0, blocks[SUMMARY].offset }, sizeof(struct extent));
    return status;
}

int micro_manager_copy_header(struct file *to, const struct tiff_reader *tiff, uint64_t *end)
{
    struct extent blocks[BLOCKS] = { 0 };
    if (find_blocks(blocks, tiff) != 0)
        return -1;
    for (int i = SUMMARY; i < BLOCKS; i++) {
        if (blocks[i].bytes == 0)
            continue;
        const uint64_t place = i == SUMMARY ? SUMMARY_PAIR : *end;
        uint8_t pair[PAIR];
        number_to_bytes(tiff->is_big_endian, pair, 4, pairs[i][1]);
        number_to_bytes(tiff->is_big_endian, pair + 4, 4, place);
        if (file_copy_at(to, place, &tiff->reader->file, blocks[i].offset, blocks[i].bytes) ||
            (i != SUMMARY && file_write_at(to, pair, PAIR, pairs[i][0])))
            return -1;
        *end = place + blocks[i].bytes;
    }
    return 0;
}
