/* metadata.c: the fields that are carried. */
#include "metadata.h"

#include "base/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void cancel(uint64_t *a, uint64_t *b)
{
    uint64_t divisor = *a;
    for (uint64_t other = *b, rest; other > 0; divisor = other, other = rest)
        rest = divisor % other;
    *a /= divisor;
    *b /= divisor;
}

struct fraction fraction_times(struct fraction fraction, uint64_t multiplier, uint64_t divisor)
{
    uint64_t numerator = fraction.numerator, denominator = fraction.denominator;
    if (numerator == 0 || denominator == 0)
        return fraction;
    cancel(&multiplier, &divisor);
    cancel(&numerator, &divisor);
    cancel(&multiplier, &denominator);
    const double above = (double)numerator * (double)multiplier,
                 below = (double)denominator * (double)divisor;
    if (fmax(above, below) <= INT32_MAX)
        return (struct fraction){ (uint32_t)above, (uint32_t)below };
    /* The smaller part is rounded first, so that the larger one can make up for it. */
    const double ratio = fmax(above, below) / fmin(above, below),
                 small = fmax(floor(INT32_MAX / ratio), 1);
    const uint32_t large = (uint32_t)fmin(round(small * ratio), INT32_MAX);
    return above > below ? (struct fraction){ large, (uint32_t)small }
                         : (struct fraction){ (uint32_t)small, large };
}

int metadata_fail_too_large(struct file *file)
{
    return file_fail(file,
                     "its metadata is past the limit of %d GiB; remove some, or check the file "
                     "for damage",
                     MOST_METADATA_BYTES >> 30);
}

int metadata_append(const char *name, struct metadata *metadata, enum field_id id, const void *data,
                    size_t bytes)
{
    struct field *field = &metadata->fields[id];
    char *longer = realloc(field->data, field->bytes + bytes + 1);
    if (!longer)
        return fail(name, "out of memory for the metadata");
    memcpy(longer + field->bytes, data, bytes);
    field->data = longer;
    field->bytes += bytes;
    longer[field->bytes] = 0;
    return 0;
}

int metadata_set(const char *name, struct metadata *metadata, enum field_id id, const void *data,
                 size_t bytes)
{
    metadata_drop(metadata, id);
    return data ? metadata_append(name, metadata, id, data, bytes) : 0;
}

void metadata_drop(struct metadata *metadata, enum field_id id)
{
    free(metadata->fields[id].data);
    metadata->fields[id] = (struct field){ 0 };
}

int metadata_copy(const char *name, struct metadata *to, const struct metadata *from)
{
    *to = *from;
    memset(to->fields, 0, sizeof to->fields);
    for (enum field_id id = 0; id < FIELDS; id++) {
        const struct field *field = &from->fields[id];
        if (field->data && metadata_append(name, to, id, field->data, field->bytes) != 0)
            return -1;
    }
    return 0;
}

void metadata_free(struct metadata *metadata)
{
    for (enum field_id id = 0; id < FIELDS; id++)
        metadata_drop(metadata, id);
}

bool description_is_ome(const char *description)
{
    if (!description)
        return false;
    /* Bio-Formats puts a declaration and a comment before the root. */
    const char *root = strchr(description, '<');
    if (root && root - description > 8)
        return false;
    while (root && (root[1] == '?' || root[1] == '!'))
        root = strchr(root + 1, '<');
    const size_t length = root ? strcspn(root, " \t\r\n>") : 0;
    return length >= 4 && strchr("<:", root[length - 4]) && !memcmp(root + length - 3, "OME", 3);
}

void metadata_forget_channels(struct metadata *metadata)
{
    const char *description = metadata->fields[FIELD_DESCRIPTION].data;
    if (description && (strstr(description, "\"shape\":") || strstr(description, "ImageJ=") ||
                        description_is_ome(description)))
        metadata_drop(metadata, FIELD_DESCRIPTION);
    metadata_drop(metadata, FIELD_EXTRA_SAMPLES);
    metadata_drop(metadata, FIELD_ICC);
    metadata->colours = COLOURS_PLAIN;
    metadata->has_new_channels = true;
}

int metadata_add_history(const char *name, struct metadata *metadata, const char *line)
{
    if (!metadata->fields[FIELD_SOFTWARE].data &&
        metadata_append(name, metadata, FIELD_SOFTWARE, line, strlen(line)) != 0)
        return -1;
    if (metadata->fields[FIELD_HISTORY].data &&
        metadata_append(name, metadata, FIELD_HISTORY, "\n", 1) != 0)
        return -1;
    return metadata_append(name, metadata, FIELD_HISTORY, line, strlen(line));
}

bool metadata_is_georeferenced(const struct metadata *metadata)
{
    for (enum field_id id = FIELD_GEO_SCALE; id <= FIELD_GEO_RPC; id++)
        if (metadata->fields[id].data)
            return true;
    return false;
}

int metadata_geo_key(const struct metadata *metadata, int key)
{
    const struct field *field = &metadata->fields[FIELD_GEO_KEYS];
    const uint16_t *keys = (const uint16_t *)field->data;
    for (size_t i = 4; i + 4 <= field->bytes / sizeof *keys; i += 4)
        if (keys[i] == key)
            return keys[i + 3];
    return 0;
}
