/* tiff_entries.c: a directory is a count, that many entries, and the offset of the next. An entry
 * is a tag, a type, a count, and either the values or their offset. */
#include "tiff_entries.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

static int count_bytes(const struct tiff_entries *entries)
{
    return entries->is_bigtiff ? 8 : 2;
}

size_t tiff_entries_bytes(const struct tiff_entries *entries)
{
    const size_t word = tiff_word_bytes(entries);
    return count_bytes(entries) + entries->count * (4 + 2 * word) + word;
}

int tiff_entries_load(struct file *file, uint64_t offset, struct tiff_entries *entries)
{
    const bool is_big = entries->is_big_endian;
    const int word = tiff_word_bytes(entries);
    uint8_t count[8];
    if (file_read_at(file, count, count_bytes(entries), offset) != 0)
        return -1;
    entries->count = (uint16_t)number_from_bytes(is_big, count, count_bytes(entries));
    uint8_t *data = allocate(file->name, tiff_entries_bytes(entries), 1);
    entries->items = data ? allocate(file->name, entries->count, sizeof *entries->items) : NULL;
    if (!entries->items || file_read_at(file, data, tiff_entries_bytes(entries), offset) != 0) {
        entries->count = 0;
        free(data);
        return -1;
    }
    const uint8_t *at = data + count_bytes(entries);
    for (size_t i = 0; i < entries->count; i++, at += word) {
        struct tiff_entry *entry = &entries->items[i];
        entry->tag = number_from_bytes(is_big, at, 2);
        entry->type = number_from_bytes(is_big, at + 2, 2);
        entry->count = number_from_bytes(is_big, at + 4, word);
        entry->bytes = MIN(entry->count, UINT32_MAX) * TIFFDataWidth(entry->type);
        at += 4 + word;
        memcpy(entry->value, at, word);
        entry->is_inline = entry->bytes <= (uint64_t)word;
        entry->place =
            entry->is_inline ? offset + (at - data) : number_from_bytes(is_big, at, word);
    }
    entries->next = number_from_bytes(is_big, at, word);
    free(data);
    return 0;
}

int tiff_entries_store(struct file *file, uint64_t offset, const struct tiff_entries *entries)
{
    const bool is_big = entries->is_big_endian;
    const int word = tiff_word_bytes(entries);
    uint8_t *data = allocate(file->name, tiff_entries_bytes(entries), 1);
    if (!data)
        return -1;
    uint8_t *at = number_to_bytes(is_big, data, count_bytes(entries), entries->count);
    for (size_t i = 0; i < entries->count; i++) {
        const struct tiff_entry *entry = &entries->items[i];
        at = number_to_bytes(is_big, at, 2, entry->tag);
        at = number_to_bytes(is_big, at, 2, entry->type);
        at = number_to_bytes(is_big, at, word, entry->count);
        at = mempcpy(at, entry->value, word);
    }
    number_to_bytes(is_big, at, word, entries->next);
    const int status = file_write_at(file, data, tiff_entries_bytes(entries), offset);
    free(data);
    return status;
}

struct tiff_entry *tiff_entry_find(const struct tiff_entries *entries, uint32_t tag)
{
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].tag == tag)
            return &entries->items[i];
    return NULL;
}

struct tiff_entry *tiff_entry_sink(struct tiff_entries *entries, size_t index)
{
    struct tiff_entry *at = &entries->items[index];
    const struct tiff_entry moved = *at;
    for (; at > entries->items && at[-1].tag > moved.tag; at--)
        *at = at[-1];
    *at = moved;
    return at;
}

uint64_t tiff_entry_number(const struct tiff_entries *entries, const struct tiff_entry *entry)
{
    return entry->count == 1 && entry->is_inline
               ? number_from_bytes(entries->is_big_endian, entry->value, (int)entry->bytes)
               : UINT64_MAX;
}
