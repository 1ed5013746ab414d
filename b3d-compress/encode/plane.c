/* plane.c: the values of a model's planes, read on the host from a chunk's bytes. */
#include "plane.h"

#include "base/util.h"

#include <string.h>

enum { STRETCH = 1024 };

bool b3d_plane_next(struct b3d_plane *plane)
{
    const struct b3d_chunk *chunk = plane->chunk;
    if (!plane->group)
        plane->group = chunk->groups;
    for (; plane->group < chunk->groups + chunk->group_count; plane->group++) {
        const struct row_group *group = plane->group;
        while (plane->next < group->first_plane + group_planes(group)) {
            plane->offset = (plane->next - group->first_plane) * group_word_bytes(group);
            if (chunk->plane_models[plane->next++] == plane->model)
                return true;
        }
    }
    return false;
}

void b3d_plane_read(const struct b3d_plane *plane, const uint8_t *bytes, uint32_t y, int x,
                    int count, uint16_t *values)
{
    const struct row_group *group = plane->group;
    const uint8_t *row = bytes + plane->chunk->row_starts[group->first_row + y] + plane->offset;
    const size_t stride = group_pixel_bytes(group);
    const bool is_wide = group->sample_bytes > 1;
    const int low = group->is_big_endian, high = is_wide && !low, last = (int)group->width - 1;
    const unsigned mask = is_wide ? 0xFFFF : 0xFF, sign = group->is_signed ? mask / 2 + 1 : 0;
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

void b3d_planes_mark_values(struct b3d_plane plane, const uint8_t *bytes, uint8_t seen[VALUES])
{
    uint16_t values[STRETCH];
    while (b3d_plane_next(&plane))
        for (uint32_t y = 0; y < plane.group->rows; y++)
            for (uint32_t x = 0; x < plane.group->width; x += STRETCH) {
                const int count = (int)MIN(plane.group->width - x, STRETCH);
                b3d_plane_read(&plane, bytes, y, (int)x, count, values);
                for (int i = 0; i < count; i++)
                    seen[values[i]] = 1;
            }
}

void b3d_planes_widen_range(struct b3d_plane plane, const uint8_t *bytes, int *least, int *most)
{
    /* A fixed count of signed values, which compilers turn into vectors. */
    uint16_t values[BLOCK_WIDTH];
    int16_t low = INT16_MAX, high = INT16_MIN;
    while (b3d_plane_next(&plane))
        for (uint32_t y = 0; y < plane.group->rows; y++)
            for (uint32_t x = 0; x < plane.group->width; x += BLOCK_WIDTH) {
                const int count = (int)MIN(plane.group->width - x, BLOCK_WIDTH);
                b3d_plane_read(&plane, bytes, y, (int)x, count, values);
                for (int i = count; i < BLOCK_WIDTH; i++)
                    values[i] = values[0];
                for (int i = 0; i < BLOCK_WIDTH; i++) {
                    const int16_t value = (int16_t)(values[i] + INT16_MIN);
                    low = (int16_t)MIN(low, value);
                    high = (int16_t)MAX(high, value);
                }
            }
    *least = MIN(*least, low - INT16_MIN);
    *most = MAX(*most, high - INT16_MIN);
}

static bool are_levels_of(const uint16_t *is, const uint16_t *was, int count, const uint32_t *map)
{
    uint32_t differences = 0;
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        differences |= map[was[i]] >> 16 ^ is[i];
    return differences == 0;
}

bool b3d_planes_follow_map(struct b3d_plane plane, const uint8_t *original, const uint8_t *restored,
                           const uint32_t *map)
{
    uint16_t was[STRETCH], is[STRETCH];
    bool follow = true;
    while (b3d_plane_next(&plane))
        for (uint32_t y = 0; y < plane.group->rows; y++)
            for (uint32_t x = 0; x < plane.group->width; x += STRETCH) {
                const int count = (int)MIN(plane.group->width - x, STRETCH);
                b3d_plane_read(&plane, original, y, (int)x, count, was);
                b3d_plane_read(&plane, restored, y, (int)x, count, is);
                follow &= map ? are_levels_of(is, was, count, map)
                              : memcmp(was, is, count * sizeof *is) == 0;
            }
    return follow;
}
