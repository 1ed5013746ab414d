/* plane.c: the values of a model's planes, read on the host from a chunk's bytes. */
#include "plane.h"

#include "base/util.h"

#include <string.h>

enum { STRETCH = 1024 };

bool plane_next(struct plane *plane)
{
    const struct chunk *chunk = plane->chunk;
    if (!plane->sheet)
        plane->sheet = chunk->sheets;
    for (; plane->sheet < chunk->sheets + chunk->sheet_count; plane->sheet++) {
        const struct sheet *sheet = plane->sheet;
        while (plane->next < sheet->first_plane + sheet_planes(sheet)) {
            plane->offset = (plane->next - sheet->first_plane) * sheet_word_bytes(sheet);
            if (chunk->plane_models[plane->next++] == plane->model)
                return true;
        }
    }
    return false;
}

void plane_read(const struct plane *plane, const uint8_t *bytes, uint32_t y, int x, int count,
                uint16_t *values)
{
    const struct sheet *sheet = plane->sheet;
    const uint8_t *row = bytes + plane->chunk->row_starts[sheet->first_row + y] + plane->offset;
    const size_t stride = sheet_pixel_bytes(sheet);
    const bool is_wide = sheet->sample_bytes > 1;
    const int low = sheet->is_big_endian, high = is_wide && !low, last = (int)sheet->width - 1;
    const unsigned mask = is_wide ? 0xFFFF : 0xFF, sign = sheet->is_signed ? mask / 2 + 1 : 0;
    if (high && !sign && x >= 0 && x + count - 1 <= last) {
        if (stride == sizeof *values)
            memcpy(values, row + x * stride, count * stride);
        else
            copy_channel(values, 1, row + x * stride, stride / sizeof *values, SAMPLE_U16, count);
        return;
    }
    for (int i = 0; i < count; i++) {
        const uint8_t *sample = row + (size_t)MIN(MAX(x + i, 0), last) * stride;
        values[i] = ((sample[low] | sample[high] << 8) & mask) ^ sign;
    }
}

void planes_mark_values(struct plane plane, const uint8_t *bytes, uint8_t seen[VALUES])
{
    uint16_t values[STRETCH];
    while (plane_next(&plane))
        for (uint32_t y = 0; y < plane.sheet->rows; y++)
            for (uint32_t x = 0; x < plane.sheet->width; x += STRETCH) {
                const int count = (int)MIN(plane.sheet->width - x, STRETCH);
                plane_read(&plane, bytes, y, (int)x, count, values);
                for (int i = 0; i < count; i++)
                    seen[values[i]] = 1;
            }
}

static bool are_levels_of(const uint16_t *is, const uint16_t *was, int count, const uint32_t *map)
{
    uint32_t differences = 0;
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        differences |= map[was[i]] >> 16 ^ is[i];
    return differences == 0;
}

bool planes_follow_map(struct plane plane, const uint8_t *original, const uint8_t *restored,
                       const uint32_t *map)
{
    uint16_t was[STRETCH], is[STRETCH];
    bool follow = true;
    while (plane_next(&plane))
        for (uint32_t y = 0; y < plane.sheet->rows; y++)
            for (uint32_t x = 0; x < plane.sheet->width; x += STRETCH) {
                const int count = (int)MIN(plane.sheet->width - x, STRETCH);
                plane_read(&plane, original, y, (int)x, count, was);
                plane_read(&plane, restored, y, (int)x, count, is);
                follow &= map ? are_levels_of(is, was, count, map)
                              : memcmp(was, is, count * sizeof *is) == 0;
            }
    return follow;
}
