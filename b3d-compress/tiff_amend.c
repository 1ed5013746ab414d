/* tiff_amend.c: changes the texts of a TIFF file's first directory and moves nothing, so that
 * private tags that hold offsets stay true. */
#include "tiff_amend.h"
#include "ome.h"
#include "tiff_entries.h"
#include "tiff_reader.h"
#include "writer.h"

#include <stdlib.h>
#include <string.h>

static const enum field_id amended[] = { FIELD_DESCRIPTION, FIELD_SOFTWARE, FIELD_HISTORY,
                                         FIELD_GDAL_XML };

static int revise(const struct writer_plan *plan, uint64_t directory, struct metadata *metadata)
{
    struct tiff_reader *tiff = plan->source->tiff;
    struct tiff_stream *stream = tiff_borrow_stream(tiff, directory);
    if (!stream)
        return -1;
    const int status = tiff_get_metadata(stream, metadata);
    tiff_return_stream(tiff, stream);
    const bool has_software = metadata->fields[FIELD_SOFTWARE].data;
    if (status != 0 || metadata_add_history(plan->name, metadata, plan->history) != 0)
        return -1;
    gdal_drop_statistics(metadata);
    /* An absent field leaves its tag alone. */
    if (has_software)
        metadata_drop(metadata, FIELD_SOFTWARE);
    metadata_drop(metadata, FIELD_DESCRIPTION);
    return tiff->ome && tiff->ome->has_planes ? ome_rewrite(plan, true, metadata) : 0;
}

/* Finds the entry, or inserts one in the order of the tags. */
static struct tiff_entry *entry_for(struct tiff_entries *entries, uint16_t tag)
{
    struct tiff_entry *entry = tiff_entry_find(entries, tag);
    if (entry)
        return entry;
    entries->items[entries->count] = (struct tiff_entry){ .tag = tag };
    return tiff_entry_sink(entries, entries->count++);
}

static int append_directory(struct image_file *file, struct tiff_entries *entries,
                            const struct metadata *metadata)
{
    struct tiff_entry *more =
        reallocarray(entries->items, entries->count + ARRAY_LEN(amended), sizeof *more);
    if (!more)
        return file_fail(file, "out of memory");
    entries->items = more;
    const int word = tiff_word_bytes(entries);
    uint64_t end = ROUND_UP(file->bytes, 2), needed = tiff_entries_bytes(entries);
    for (size_t i = 0; i < ARRAY_LEN(amended); i++)
        needed += metadata->fields[amended[i]].bytes + sizeof *more;
    if (!entries->is_bigtiff && end + needed > UINT32_MAX)
        return 0;

    for (size_t i = 0; i < ARRAY_LEN(amended); i++) {
        const struct field *text = &metadata->fields[amended[i]];
        const uint16_t tag = field_info[amended[i]].tiff_tag;
        if (!text->data)
            continue;
        struct tiff_entry *entry = entry_for(entries, tag);
        *entry = (struct tiff_entry){ .tag = tag, .type = TIFF_ASCII, .count = text->bytes + 1 };
        if (text->bytes < (size_t)word) {
            memcpy(entry->value, text->data, text->bytes);
            continue;
        }
        if (file_write_at(file, text->data, entry->count, end) != 0)
            return -1;
        tiff_put_number(entries->is_big_endian, entry->value, word, end);
        end += ROUND_UP(entry->count, 2);
    }
    uint8_t pointer[8]; /* the header's second word */
    tiff_put_number(entries->is_big_endian, pointer, word, end);
    return tiff_entries_store(file, end, entries) == 0 ? file_write_at(file, pointer, word, word)
                                                       : -1;
}

int tiff_amend(int fd, const char *name, const char *path, const char *history)
{
    struct reader *reader = reader_open_fd(fd, name, 0, READER_SKELETON);
    if (!reader)
        return -1;
    const struct tiff_reader *tiff = reader->tiff;
    const struct writer_plan plan = {
        .name = name, .path = path, .source = reader, .pages = tiff->pages, .history = history
    };
    struct tiff_entries entries = { .is_big_endian = tiff->is_big_endian,
                                    .is_bigtiff = tiff->is_bigtiff };
    struct metadata metadata = { 0 };
    int status = -1;
    if (revise(&plan, tiff->first_directory, &metadata) == 0 &&
        tiff_entries_load(&reader->file, tiff->first_directory, &entries) == 0)
        status = append_directory(&reader->file, &entries, &metadata);
    free(entries.items);
    metadata_free(&metadata);
    reader_close(reader);
    return status;
}
