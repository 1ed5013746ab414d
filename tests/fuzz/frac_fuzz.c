/* frac_fuzz.c: a .frac file with its checksums made right, through the whole decoder. */
#include "cli/batch.h"
#include "fractal-encode/decode/decode.h"
#include "fractal-encode/format/container.h"
#include "fuzz.h"
#include "opencl/device_choice.h"

#include <unistd.h>

enum { SIGNATURE_BYTES = 5, MEMORY = 16 << 20 };

static void save_with_right_checksums(const char *path, const uint8_t *data, size_t size)
{
    struct bytes records = { 0 }, body = { 0 };
    struct cursor cursor = { data + MIN(size, SIGNATURE_BYTES), data + size, false };
    while (cursor.at < cursor.end) {
        const size_t claimed = get_number(&cursor, 0, LONGEST_RECORD);
        if (cursor.failed)
            break;
        bytes_clear(&body);
        put_bytes(&body, cursor.at, MIN(claimed, (size_t)(cursor.end - cursor.at)));
        record_append(&records, &body);
        cursor.at += MIN(body.size + sizeof(uint32_t), (size_t)(cursor.end - cursor.at));
    }
    unlink(path);
    struct frac_writer writer = { .output = output_open(path, 0, NULL) };
    if (frac_write_signature(&writer) == 0 && frac_write_records(&writer, &records) == 0)
        output_commit(&writer.output, 1);
    output_close(writer.output);
    bytes_free(&records);
    bytes_free(&body);
}

static int decode(struct task *task)
{
    return decode_file(task, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct tool tool = { .name = "fuzz", .process = decode };
    static const struct batch batch = { .tool = &tool, .device_choice = "cpu" };
    static struct inputs inputs;
    static struct batch_state state = { &batch,
                                        &inputs,
                                        { .open = devices_open, .choice = "cpu" } };
    static struct context context = { .devices = &state.devices, .memory = MEMORY };
    save_with_right_checksums("input", data, size);
    tasks_run(&state, &context,
              &(struct assignment){ &(struct input){ .path = "input", .output = "/dev/null" },
                                    .messages = stderr },
              1);
    return 0;
}
