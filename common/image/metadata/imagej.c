/* imagej.c: ImageJ's description of a stack, which is lines of key=value. */
#include "imagej.h"

#include "base/util.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool has_key(const char *line, const char *key)
{
    return strncmp(line, key, strlen(key)) == 0 && line[strlen(key)] == '=';
}

static size_t line_length(const char *line)
{
    const size_t length = strcspn(line, "\n");
    return length + (line[length] == '\n');
}

bool imagej_recognises(const char *description)
{
    return description && has_key(description, "ImageJ");
}

const char *imagej_value(const char *description, const char *key)
{
    for (const char *line = description; *line; line += line_length(line))
        if (has_key(line, key))
            return line + strlen(key) + 1;
    return NULL;
}

size_t imagej_number(const char *description, const char *key)
{
    const char *text = imagej_value(description, key);
    const long value = text ? strtol(text, NULL, 10) : 0;
    return value > 0 ? MIN(value, INT32_MAX) : 0;
}

bool imagej_describes(const char *description, const struct page *pages, size_t count)
{
    if (!imagej_recognises(description))
        return false;
    const size_t images = imagej_number(description, "images");
    for (size_t i = 1; i < count && images > 0; i++)
        if (!same_shape(&pages[i], pages))
            return false;
    return images == 0 || images == count;
}

static size_t axis_length(const char *description, const char *key)
{
    const size_t length = imagej_number(description, key);
    return length ? length : 1;
}

/* The pages from one place on an axis to the next. "order" lists the axes, the fastest first. */
static size_t axis_stride(const char *description, char axis)
{
    const char *order = imagej_value(description, "order");
    if (!order || strspn(order, "cztCZT") != 3 || tolower(order[0]) == tolower(order[1]) ||
        tolower(order[0]) == tolower(order[2]) || tolower(order[1]) == tolower(order[2]))
        order = "czt";
    size_t stride = 1;
    for (int letter; (letter = tolower(*order)) != axis; order++)
        stride *= axis_length(description, letter == 'c'   ? "channels"
                                           : letter == 'z' ? "slices"
                                                           : "frames");
    return stride;
}

bool imagej_place_pages(const char *description, struct page *pages, size_t count)
{
    const size_t channels = axis_length(description, "channels");
    const size_t slices = axis_length(description, "slices");
    const size_t frames = axis_length(description, "frames");
    if (count % frames != 0 || count / frames != channels * slices || pages[count - 1].series > 0)
        return false;
    const size_t c = axis_stride(description, 'c'), z = axis_stride(description, 'z');
    const size_t t = axis_stride(description, 't');
    for (size_t i = 0; i < count; i++) {
        pages[i].c = (int)(i / c % channels);
        pages[i].z = (int)(i / z % slices);
        pages[i].t = (int)(i / t % frames);
    }
    return true;
}

size_t imagej_drop_counts(char *description)
{
    static const char *const keys[] = { "images", "channels", "slices", "frames", "hyperstack" };
    char *to = description;
    for (const char *line = description; *line;) {
        const size_t length = line_length(line);
        bool is_kept = true;
        for (size_t i = 0; i < ARRAY_LEN(keys); i++)
            is_kept &= !has_key(line, keys[i]);
        if (is_kept)
            to = (char *)memmove(to, line, length) + length;
        line += length;
    }
    *to = 0;
    return to - description;
}
