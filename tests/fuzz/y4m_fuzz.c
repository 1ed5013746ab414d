/* y4m_fuzz.c: a Y4M stream, read and written again at another size. */
#include "cli/output.h"
#include "fuzz.h"
#include "image/reader.h"
#include "image/y4m/y4m.h"
#include "tests/unit/tiff_sample.h"

#include <unistd.h>

static void copy_frames(struct y4m_reader *reader, struct output *output)
{
    static uint16_t samples[1 << 16];
    struct y4m_format larger = reader->format;
    y4m_resize(&larger, 3, 5);
    y4m_write_header(&output->file, &larger);
    struct y4m_frame frame;
    while (y4m_frame_bytes(&reader->format) <= sizeof samples &&
           y4m_next_frame(reader, &frame) > 0 && y4m_read_samples(reader, samples) == 0)
        y4m_write_frame(&output->file, &reader->format, &frame, samples);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    save_file("input", data, size);
    struct magic magic = { 0 };
    const int fd = magic_open(&magic, "input", "input");
    if (fd < 0)
        return 0;
    struct y4m_reader *reader = y4m_recognises(&magic) ? y4m_open(fd, "input") : NULL;
    struct output *output = output_open("/dev/null", OUTPUT_SEQUENTIAL, NULL);
    if (reader)
        copy_frames(reader, output);
    output_close(output);
    y4m_close(reader);
    close(fd);
    return 0;
}
