/* colours.c: between the pixels of an image and the planes of a video frame, by BT.601. */
#include "output.h"

#include <string.h>

static const float red_part = 0.299F, blue_part = 0.114F;

static float get(const uint8_t *samples, size_t index, int bits)
{
    return bits > 8 ? ((const uint16_t *)samples)[index] : samples[index];
}

static void put(uint8_t *samples, size_t index, int bits, float value)
{
    if (bits > 8)
        ((uint16_t *)samples)[index] = (uint16_t)bounded((int)(value + 0.5F), 0, UINT16_MAX);
    else
        samples[index] = (uint8_t)bounded((int)(value + 0.5F), 0, UINT8_MAX);
}

void frac_rows_to_frame(uint8_t *frame, const struct y4m_format *format, const uint8_t *pixels,
                        int top, int rows)
{
    const int bits = format->bits;
    const size_t width = (size_t)format->width, plane = width * format->height;
    const float grey = (float)(1 << (bits - 1));
    frame += top * width * (bits / 8);
    if (format->planes == 1) {
        memcpy(frame, pixels, rows * width * (bits / 8));
        return;
    }
    for (size_t i = 0; i < rows * width; i++) {
        const float red = get(pixels, 3 * i, bits), green = get(pixels, 3 * i + 1, bits),
                    blue = get(pixels, 3 * i + 2, bits);
        const float luma = green + red_part * (red - green) + blue_part * (blue - green);
        put(frame, i, bits, luma);
        put(frame, plane + i, bits, grey + (blue - luma) * (0.5F / (1 - blue_part)));
        put(frame, 2 * plane + i, bits, grey + (red - luma) * (0.5F / (1 - red_part)));
    }
}

/* The two chroma samples around a luma sample along one axis, and the weight of the second. */
struct between {
    int first, second;
    float part;
};

static struct between chroma_place(const struct y4m_format *format, int axis, int at, int count)
{
    const int quarters = !format->is_halved[axis]   ? 4 * at
                         : format->is_cosited[axis] ? 2 * at
                                                    : 2 * at - 1;
    const int inside = bounded(quarters, 0, 4 * (count - 1));
    return (struct between){ inside / 4, (inside + 3) / 4, (float)(inside % 4) / 4 };
}

static float along_row(const uint8_t *frame, size_t row, int bits, struct between place)
{
    const float first = get(frame, row + place.first, bits);
    return first + place.part * (get(frame, row + place.second, bits) - first);
}

void frac_frame_to_pixels(uint8_t *pixels, const struct y4m_format *format, const uint8_t *frame)
{
    const size_t count = (size_t)format->width * format->height;
    if (format->planes == 1) {
        memcpy(pixels, frame, y4m_frame_bytes(format));
        return;
    }
    const int bits = format->bits;
    const bool is_full = strstr(format->tags, " XCOLORRANGE=FULL");
    const float level = (float)(1 << (bits - 8)), white = bits > 8 ? UINT16_MAX : UINT8_MAX;
    const float black = is_full ? 0 : 16 * level;
    const float luma_gain = white / (is_full ? 256 * level - 1 : 219 * level);
    const float chroma_gain = is_full ? 2 * luma_gain : white / (112 * level);
    const struct page chroma = y4m_plane(format, 1);
    for (size_t y = 0, at = 0; y < (size_t)format->height; y++) {
        const struct between down = chroma_place(format, 1, (int)y, chroma.height);
        for (int x = 0; x < format->width; x++, at++) {
            const struct between across = chroma_place(format, 0, x, chroma.width);
            float differences[2];
            for (size_t i = 0; i < 2; i++) {
                const size_t width = (size_t)chroma.width,
                             plane = count + i * width * chroma.height;
                const float above = along_row(frame, plane + down.first * width, bits, across);
                const float below = along_row(frame, plane + down.second * width, bits, across);
                differences[i] = (above + down.part * (below - above) - 128 * level) * chroma_gain;
            }
            const float luma = (get(frame, at, bits) - black) * luma_gain;
            const float blue = differences[0] * (1 - blue_part),
                        red = differences[1] * (1 - red_part);
            put(pixels, 3 * at, bits, luma + red);
            put(pixels, 3 * at + 1, bits,
                luma - (red_part * red + blue_part * blue) / (1 - red_part - blue_part));
            put(pixels, 3 * at + 2, bits, luma + blue);
        }
    }
}
