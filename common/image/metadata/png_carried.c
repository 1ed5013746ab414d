/* png_carried.c: looks through the chunks that FIELD_PNG_CHUNKS carries. */
#include "png_carried.h"

#include "base/util.h"

#include <string.h>

const char *const png_keywords[FIELDS] = {
    [FIELD_TITLE] = "Title",
    [FIELD_DESCRIPTION] = "Description",
    [FIELD_MAKE] = "Make",
    [FIELD_MODEL] = "Source",
    [FIELD_PAGE_NAME] = "Label",
    [FIELD_SOFTWARE] = "Software",
    [FIELD_DATE] = "Creation Time",
    [FIELD_ARTIST] = "Author",
    [FIELD_COPYRIGHT] = "Copyright",
    [FIELD_HISTORY] = "History",
    [FIELD_XMP] = "XML:com.adobe.xmp",
};

bool png_next_carried(const struct field *chunks, struct carried_chunk *chunk)
{
    if (chunk->end >= chunks->bytes)
        return false;
    uint8_t *head = (uint8_t *)chunks->data + chunk->end;
    chunk->type = (const char *)head + offsetof(struct chunk_head, type);
    chunk->data = head + sizeof(struct chunk_head);
    chunk->length = number_from_bytes(true, head, sizeof(uint32_t));
    chunk->end += sizeof(struct chunk_head) + chunk->length + sizeof(uint32_t);
    return true;
}

bool png_chunk_is(const struct carried_chunk *chunk, const char *type)
{
    return memcmp(chunk->type, type, strlen(type)) == 0;
}

bool png_chunk_has_keyword(const struct carried_chunk *chunk, const char *keyword)
{
    const size_t bytes = strlen(keyword) + 1;
    return (png_chunk_is(chunk, "tEXt") || png_chunk_is(chunk, "zTXt") ||
            png_chunk_is(chunk, "iTXt")) &&
           chunk->length >= bytes && memcmp(chunk->data, keyword, bytes) == 0;
}

struct carried_chunk png_find_carried(const struct metadata *metadata, const char *type)
{
    struct carried_chunk chunk = { 0 };
    while (png_next_carried(&metadata->fields[FIELD_PNG_CHUNKS], &chunk))
        if (png_chunk_is(&chunk, type))
            return chunk;
    return (struct carried_chunk){ 0 };
}

/* An image with no profile is taken for sRGB, and either of the two overrides gAMA and cHRM. */
void png_warn_of_lost_colour(struct file *file, const struct metadata *metadata)
{
    static const char types[][5] = { "cICP", "mDCV", "cLLI", "gAMA", "cHRM" };
    const bool is_described =
        metadata->fields[FIELD_ICC].data || png_find_carried(metadata, "sRGB").data;
    char lost[sizeof types + 1] = "", *end = lost;
    for (size_t i = 0; i < ARRAY_LEN(types) - (is_described ? 2 : 0); i++)
        if (png_find_carried(metadata, types[i]).data)
            end = stpcpy(stpcpy(end, " "), types[i]);
    if (*lost)
        file_warn(file, "TIFF cannot hold the input's colour chunks (%s); write a PNG to keep them",
                  lost + 1);
}
