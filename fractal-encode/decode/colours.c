/* colours.c: between the pixels of an image and the planes of a video frame, by BT.601. */
#include "output.h"

#include <string.h>

static const float red_part = 0.299F, blue_part = 0.114F;

static uint8_t nearest_byte(float value)
{
    return (uint8_t)bounded((int)(value + 0.5F), 0, 255);
}

void frac_rows_to_frame(uint8_t *frame, const struct y4m_format *format, const uint8_t *pixels,
                        int top, int rows)
{
    const size_t width = (size_t)format->width, plane = width * format->height;
    frame += top * width;
    if (format->planes == 1) {
        memcpy(frame, pixels, rows * width);
        return;
    }
    for (size_t i = 0; i < rows * width; i++, pixels += 3) {
        const float red = pixels[0], green = pixels[1], blue = pixels[2];
        const float luma = green + red_part * (red - green) + blue_part * (blue - green);
        frame[i] = nearest_byte(luma);
        frame[plane + i] = nearest_byte(128 + (blue - luma) * (0.5F / (1 - blue_part)));
        frame[2 * plane + i] = nearest_byte(128 + (red - luma) * (0.5F / (1 - red_part)));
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

static float along_row(const uint8_t *row, struct between place)
{
    return (float)row[place.first] + place.part * (float)(row[place.second] - row[place.first]);
}

void frac_frame_to_pixels(uint8_t *pixels, const struct y4m_format *format, const uint8_t *frame)
{
    const size_t count = (size_t)format->width * format->height;
    if (format->planes == 1) {
        memcpy(pixels, frame, count);
        return;
    }
    const bool is_full = strstr(format->tags, " XCOLORRANGE=FULL");
    const float black = is_full ? 0 : 16, luma_gain = is_full ? 1 : 255.0F / 219;
    const float chroma_gain = is_full ? 2 : 255.0F / 112;
    const struct page chroma = y4m_plane(format, 1);
    for (int y = 0; y < format->height; y++) {
        const struct between down = chroma_place(format, 1, y, chroma.height);
        for (int x = 0; x < format->width; x++, pixels += 3) {
            const struct between across = chroma_place(format, 0, x, chroma.width);
            float differences[2];
            for (size_t i = 0; i < 2; i++) {
                const uint8_t *plane = frame + count + i * chroma.width * chroma.height;
                const float above = along_row(plane + (size_t)down.first * chroma.width, across);
                const float below = along_row(plane + (size_t)down.second * chroma.width, across);
                differences[i] = (above + down.part * (below - above) - 128) * chroma_gain;
            }
            const float luma = ((float)frame[(size_t)y * format->width + x] - black) * luma_gain;
            const float blue = differences[0] * (1 - blue_part),
                        red = differences[1] * (1 - red_part);
            pixels[0] = nearest_byte(luma + red);
            pixels[1] = nearest_byte(luma - (red_part * red + blue_part * blue) /
                                                (1 - red_part - blue_part));
            pixels[2] = nearest_byte(luma + blue);
        }
    }
}
