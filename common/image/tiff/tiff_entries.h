/* tiff_entries.h: a TIFF directory as it lies in the file, for what libtiff hides: tags that occur
 * twice, where the values are, and fractions, which it rounds to floats. */
#ifndef CLPIX_TIFF_ENTRIES_H
#define CLPIX_TIFF_ENTRIES_H

#include "base/file.h"
#include "image/image.h"

struct tiff_entry {
    uint16_t tag, type;
    uint64_t count, bytes; /* `bytes` takes no more than 2^32 values into account */
    uint64_t place;        /* of the values in the file */
    bool is_inline;
    uint8_t value[8]; /* as stored */
};

struct tiff_entries {
    bool is_big_endian, is_bigtiff; /* the caller sets these two */
    struct tiff_entry *items;       /* and frees these */
    size_t count;
    uint64_t next; /* directory */
};

/* The size of an offset, and of the values that fit in an entry. */
static inline int tiff_word_bytes(const struct tiff_entries *entries)
{
    return entries->is_bigtiff ? 8 : 4;
}

int tiff_entries_load(struct file *file, uint64_t offset, struct tiff_entries *entries);
int tiff_entries_store(struct file *file, uint64_t offset, const struct tiff_entries *entries);
size_t tiff_entries_bytes(const struct tiff_entries *entries);

/* The first entry with this tag, or NULL. */
struct tiff_entry *tiff_entry_find(const struct tiff_entries *entries, uint32_t tag);

/* Moves an entry back among the sorted ones before it, and returns it. */
struct tiff_entry *tiff_entry_sink(struct tiff_entries *entries, size_t index);

/* The value of an entry that holds one integer, or UINT64_MAX. */
uint64_t tiff_entry_number(const struct tiff_entries *entries, const struct tiff_entry *entry);

#endif
