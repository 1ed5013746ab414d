/* frac_fuzz.c: a .frac file with its checksums made right, through the whole decoder, at a scale
 * that its size chooses. */
#include "fractal-encode/decode/decode.h"
#include "fuzz.h"
#include "opencl/device_choice.h"

#include <sys/mman.h>
#include <unistd.h>

enum { SIGNATURE_BYTES = 5, MEMORY = 16 << 20 };

static int write_with_right_checksums(struct file *file, const uint8_t *data, size_t size)
{
    struct bytes records = { 0 }, body = { 0 };
    struct cursor cursor = { data + MIN(size, SIGNATURE_BYTES), data + size, false };
    while (cursor.at < cursor.end) {
        const size_t claimed = get_number(&cursor, 0, LONGEST_RECORD);
        if (cursor.failed)
            break;
        bytes_clear(&body);
        put_bytes(&body, cursor.at, MIN(claimed, (size_t)(cursor.end - cursor.at)));
        frac_record_append(&records, &body);
        cursor.at += MIN(body.size + sizeof(uint32_t), (size_t)(cursor.end - cursor.at));
    }
    struct frac_writer writer = { .file = file };
    const int version = size >= SIGNATURE_BYTES && data[MAGIC_BYTES] == 1 ? 1 : FRAC_VERSION;
    const bool failed =
        frac_write_signature(&writer, version) || frac_write_records(&writer, &records);
    bytes_free(&records);
    bytes_free(&body);
    return failed ? -1 : 0;
}

/* An image goes through a writer of its own format, so that its metadata are parsed too. */
static void decode(struct frac_input *input, struct file *output, double scale)
{
    static struct device_set devices = { .open = devices_open, .choice = "cpu" };
    static struct context context = { .devices = &devices, .memory = MEMORY };
    const struct frac_decode_params params = { .scale = scale, .memory_limit = MEMORY };
    struct frac_decode_stats stats;
    if (input->header.source == SOURCE_Y4M) {
        frac_decode(&context, &params, input, NULL, output, &stats);
        return;
    }
    struct reader *metadata = frac_open_metadata(input, MEMORY);
    if (!metadata)
        return;
    const struct image_info *info = reader_info(metadata);
    struct page *pages = allocate(NULL, info->page_count, sizeof *pages);
    for (size_t i = 0; pages && i < info->page_count; i++) {
        pages[i] = info->pages[i];
        pages[i].width = frac_scaled_length(pages[i].width, scale);
        pages[i].height = frac_scaled_length(pages[i].height, scale);
    }
    const struct writer_plan plan = { .fd = output->fd,
                                      .name = output->name,
                                      .format = info->format,
                                      .compression = COMPRESS_LIKE_INPUT,
                                      .source = metadata,
                                      .pages = pages,
                                      .history = "fuzz",
                                      .memory = MEMORY };
    struct writer *writer = pages ? writer_open(&plan) : NULL;
    if (writer)
        frac_decode(&context, &params, input, writer, NULL, &stats);
    writer_close(writer);
    free(pages);
    reader_close(metadata);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const double scales[] = { 1, 1, 0.25, 1.5 };
    struct file code = { .fd = memfd_create("input", 0), .name = "input" };
    struct file output = { .fd = memfd_create("output", 0), .name = "output" };
    struct magic magic = { .count = MAGIC_BYTES };
    struct frac_input input = { 0 };
    if (write_with_right_checksums(&code, data, size) == 0 && lseek(code.fd, 0, SEEK_SET) == 0 &&
        read(code.fd, magic.bytes, MAGIC_BYTES) == MAGIC_BYTES &&
        frac_input_open(&input, &code, &magic) == 0)
        decode(&input, &output, scales[size % ARRAY_LEN(scales)]);
    frac_input_close(&input);
    close(code.fd);
    close(output.fd);
    return 0;
}
