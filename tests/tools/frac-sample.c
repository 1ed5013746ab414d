/* frac-sample.c: draws a textured scene that pans, with a disc that crosses it.
 *
 * frac-sample WIDTH HEIGHT FRAMES 420jpeg|422|444|mono [CUT]
 *     Y4M on standard output, with a new scene every CUT frames
 * frac-sample WIDTH HEIGHT PAGES CHANNELS FILE
 *     a PNG or a TIFF; in a PNG of 2 or 4 channels the last is alpha
 * A first argument -BITS gives samples of 9 to 16 bits, in a TIFF or a layout such as 420p10. */
#include "base/report.h"
#include "tests/unit/picture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int bits = 8;

static double scene(double x, double y, int frame, int shot, int channel)
{
    if (hypot(x - 10 - 3.3 * frame, y - 20 - frame) < 9)
        return 200 - 60 * channel + 20 * sin(x - 3.3 * frame);
    x += 1.25 * frame + 171 * shot;
    y += 0.5 * frame + 83 * shot;
    const double waves = sin(x / 23 + 2 * sin(y / 31 + shot) + channel) * cos(y / 17 + channel);
    const double edges = tanh(8 * sin(x / 9 + 3 * waves) * sin(y / 13 + shot));
    const double grain = sin(1.1 * x + 4 * sin(y / 5)) * sin(0.9 * y + 3 * sin(x / 7));
    return 125 + 60 * waves + (channel ? 12 : 35) * edges + (channel ? 2 : 14) * grain * waves;
}

static void put_sample(double value)
{
    const int sample = (int)lround(ldexp(value, bits - 8));
    putchar(sample & 255);
    if (bits > 8)
        putchar(sample >> 8);
}

static int write_video(int width, int height, int frames, const char *layout, int cut)
{
    const int planes = strncmp(layout, "mono", 4) == 0 ? 1 : 3;
    const int shift_x = strncmp(layout, "42", 2) == 0, shift_y = strncmp(layout, "420", 3) == 0;
    printf("YUV4MPEG2 W%d H%d F30000:1001 Ip A128:117 C%s XCOLORRANGE=LIMITED\n", width, height,
           layout);
    for (int frame = 0; frame < frames; frame++) {
        puts(frame == 1 ? "FRAME XNOTE=second" : "FRAME");
        for (int plane = 0; plane < planes; plane++)
            for (int y = 0; y < height; y += plane ? 1 + shift_y : 1)
                for (int x = 0; x < width; x += plane ? 1 + shift_x : 1)
                    put_sample(scene(x, y, frame % cut, frame / cut, plane));
    }
    return fflush(stdout);
}

static int write_image(struct picture picture, const char *path)
{
    picture.values = allocate(path, picture_size(&picture), sizeof(float));
    for (size_t i = 0; picture.values && i < picture_size(&picture); i++) {
        const int channel = (int)(i % picture.channels), pixel = (int)(i / picture.channels);
        const int row = pixel / picture.width, page = row / picture.height;
        const double value = scene(pixel % picture.width, row % picture.height, page, 0, channel);
        picture.values[i] = (float)ldexp(
            channel % 2 && channel == picture.channels - 1 ? 8 * (value - 110) : value, bits - 8);
    }
    const int status = picture.values ? picture_save(&picture, path) : -1;
    free(picture.values);
    return status;
}

int main(int argc, char **argv)
{
    report_setup("frac-sample", VERBOSITY_NORMAL);
    if (argc > 1 && argv[1][0] == '-') {
        bits = (int)-strtol(*++argv, NULL, 10);
        argc--;
    }
    if (argc < 5 || argc > 6)
        return -fail(NULL,
                     "give WIDTH HEIGHT FRAMES LAYOUT [CUT], or WIDTH HEIGHT PAGES CHANNELS FILE");
    int numbers[5] = { [4] = 1000 };
    for (int i = 1; i < argc; i++)
        numbers[i - 1] = (int)strtol(argv[i], NULL, 10);
    if (argc == 6 && strlen(argv[4]) == 1)
        return write_image((struct picture){ numbers[0], numbers[1], numbers[3], numbers[2],
                                             bits > 8 ? SAMPLE_U16 : SAMPLE_U8, NULL },
                           argv[5]) != 0;
    return write_video(numbers[0], numbers[1], numbers[2], argv[4], numbers[4]) != 0;
}
