/* drawing.c: signs of labels that a look at a few blocks of a plane would miss.
 *
 * A class map can be as speckled as noise, but it has few values. So have counts of rare photons;
 * nothing tells the two apart, and both are kept. Labels beside an image have flat squares, of
 * their own values and of their background's. Noise has them at one value, which is its padding or
 * a detector's baseline, and where it saturates. */
#include "drawing.h"

#include "base/util.h"

static void add_distinct(int *values, int *count, int capacity, int value)
{
    for (int i = 0; i < *count; i++)
        if (values[i] == value)
            return;
    if (*count < capacity)
        values[(*count)++] = value;
}

static int value_at(const uint8_t *rows, size_t i, bool is_wide, int sign)
{
    return sign ^ (is_wide ? ((const uint16_t *)rows)[i] : rows[i]);
}

/* Whether the square whose first sample is `corner` has one value. */
static bool is_flat(const uint8_t *corner, size_t step, size_t pitch, bool is_wide)
{
    for (int y = 0; y < B3D_FLAT_SIDE; y++)
        for (int x = 0; x < B3D_FLAT_SIDE; x++)
            if (value_at(corner, y * pitch + x * step, is_wide, 0) !=
                value_at(corner, 0, is_wide, 0))
                return false;
    return true;
}

void b3d_drawing_add_rows(struct drawing_signs *signs, const uint8_t *rows, int count,
                          const struct page *page, int sample)
{
    const bool is_wide = sample_info[page->type].bytes == 2;
    const int sign = (int)-sample_info[page->type].lowest;
    const size_t step = page->channels, pitch = page->width * step;
    for (size_t i = sample; i < count * pitch && signs->value_count <= B3D_MOST_CLASSES; i += step)
        add_distinct(signs->values, &signs->value_count, ARRAY_LEN(signs->values),
                     value_at(rows, i, is_wide, sign));

    int highest = signs->highest;
    for (int y = 0; y + B3D_FLAT_SIDE <= count; y += B3D_FLAT_SIDE)
        for (int x = 0; x + B3D_FLAT_SIDE <= page->width; x += B3D_FLAT_SIDE) {
            const size_t i = y * pitch + x * step + sample;
            const int value = value_at(rows, i, is_wide, sign);
            highest = MAX(highest, value);
            /* Noise seldom passes this, so the branch is predicted. */
            const int difference = (value ^ value_at(rows, i + step, is_wide, sign)) |
                                   (value ^ value_at(rows, i + pitch, is_wide, sign));
            if (difference == 0 && is_flat(rows + (i << is_wide), step, pitch, is_wide))
                add_distinct(signs->flats, &signs->flat_count, ARRAY_LEN(signs->flats), value);
        }
    signs->highest = highest;
}

enum plane_kind b3d_drawing_kind(const struct drawing_signs *signs)
{
    if (signs->value_count <= B3D_MOST_CLASSES)
        return PLANE_FEW_VALUES;
    int unsaturated = 0;
    for (int i = 0; i < signs->flat_count; i++)
        unsaturated += signs->flats[i] < signs->highest;
    return unsaturated > 1 ? PLANE_FLAT_AREAS : PLANE_NOISY;
}
