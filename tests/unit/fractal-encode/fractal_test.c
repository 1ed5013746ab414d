/* fractal_test.c: arrays in memory through the encoder and the decoder, with no command line. */
#include "fractal-encode/decode/decode.h"
#include "fractal-encode/encode/encode.h"
#include "image/memory.h"
#include "opencl/device_choice.h"
#include "tests/reference/frac_decode.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { WIDTH = 75, HEIGHT = 42, PAGES = 3, MOST_SAMPLES = WIDTH * HEIGHT * 4 * PAGES };

static struct device_set devices = { .open = devices_open, .choice = "auto" };
static struct context context = { .devices = &devices, .memory = 64 << 20 };

/* Waves that drift from page to page, with some noise. */
static void draw(uint8_t *samples, int channels, int pages)
{
    unsigned short seed[3] = { 1 };
    for (int i = 0; i < WIDTH * HEIGHT * channels * pages; i++) {
        const int pixel = i / channels, y = pixel / WIDTH % HEIGHT;
        const int x = pixel % WIDTH + pixel / (WIDTH * HEIGHT);
        samples[i] =
            (uint8_t)(120 + 90 * sin(x / 5.0 + i % channels) * cos(y / 7.0) + 8 * erand48(seed));
    }
}

static struct file memory_file(void)
{
    return (struct file){ .fd = memfd_create("test", 0), .name = "memory" };
}

static struct magic read_magic(const struct file *file)
{
    struct magic magic = { .count = MAGIC_BYTES };
    assert_int_equal(lseek(file->fd, 0, SEEK_SET), 0);
    assert_int_equal(read(file->fd, magic.bytes, MAGIC_BYTES), MAGIC_BYTES);
    return magic;
}

static void decode(const struct file *code, const struct page *pages, size_t count,
                   uint8_t *samples)
{
    const struct magic magic = read_magic(code);
    struct frac_input input;
    struct frac_decode_stats stats;
    struct writer *writer = memory_writer_open(pages, count, samples);
    assert_non_null(writer);
    assert_int_equal(frac_input_open(&input, code, &magic), 0);
    assert_int_equal(frac_decode(&context, &(struct frac_decode_params){ .scale = 1 }, &input,
                                 writer, NULL, &stats),
                     0);
    assert_int_equal(stats.pixels, count * WIDTH * HEIGHT);
    frac_input_close(&input);
    writer_close(writer);
}

static void assert_reference_decodes(struct file *code, const uint8_t *samples, size_t count)
{
    char *wanted;
    size_t size;
    uint8_t *bytes = malloc(code->bytes);
    FILE *out = open_memstream(&wanted, &size);
    assert_int_equal(file_read_at(code, bytes, code->bytes, 0), 0);
    assert_null(frac_reference_decode(bytes, code->bytes, out));
    assert_int_equal(fclose(out), 0);
    assert_int_equal(size, count);
    assert_memory_equal(samples, wanted, count);
    free(wanted);
    free(bytes);
}

/* The decoder's error is exactly the one that the encoder reported, and alpha has none. */
static void assert_error_as_reported(const uint8_t *original, const uint8_t *decoded,
                                     const struct page *page, const struct frac_encode_stats *stats)
{
    uint64_t errors[MOST_PLANES] = { 0 };
    for (int i = 0; i < WIDTH * HEIGHT * page->channels * PAGES; i++)
        errors[i % page->channels] +=
            (uint64_t)((decoded[i] - original[i]) * (decoded[i] - original[i]));
    assert_memory_equal(errors, stats->errors, sizeof errors);
}

static struct frac_encode_stats round_trip(struct page page, struct frac_encode_params params)
{
    static uint8_t original[MOST_SAMPLES], decoded[MOST_SAMPLES];
    const struct page pages[PAGES] = { page, page, page };
    draw(original, page.channels, PAGES);
    struct reader *reader = memory_reader_open("stack", pages, PAGES, original, NULL);
    struct file code = memory_file();
    struct frac_header header;
    struct frac_encode_stats stats;
    assert_non_null(reader);
    assert_int_equal(frac_describe_image(&header, reader), 0);
    assert_int_equal(frac_encode_image(&context, &params, &header, reader, &code, &stats), 0);
    assert_int_equal(stats.bytes, lseek(code.fd, 0, SEEK_END));
    decode(&code, pages, PAGES, decoded);
    assert_error_as_reported(original, decoded, &page, &stats);
    assert_reference_decodes(&code, decoded, row_bytes(&page) * HEIGHT * PAGES);
    frac_header_free(&header);
    reader_close(reader);
    close(code.fd);
    return stats;
}

static const struct page grey = { WIDTH, HEIGHT, 1, SAMPLE_U8, .alpha = -1 };
static const struct page rgba = { WIDTH, HEIGHT, 4, SAMPLE_U8, .is_rgb = true, .alpha = 3 };

static void a_stack_comes_back_with_every_preset(void **state)
{
    (void)state;
    for (enum preset preset = PRESET_FAST; preset <= PRESET_PAPER; preset++) {
        const struct frac_encode_params params = { .preset = preset, .quality = 50, .prune = 0.8 };
        const struct frac_encode_stats stats = round_trip(preset % 2 ? grey : rgba, params);
        assert_true(frac_psnr(&stats, MOST_PLANES) > 28);
    }
}

static void a_target_psnr_is_met(void **state)
{
    (void)state;
    const struct frac_encode_stats stats =
        round_trip(grey, (struct frac_encode_params){ .preset = PRESET_DEFAULT, .psnr = 40 });
    const double psnr = frac_psnr(&stats, 1);
    assert_true(psnr >= 40 && psnr <= 40.2);
}

static void a_video_comes_back_as_a_stack(void **state)
{
    (void)state;
    static uint8_t original[MOST_SAMPLES], decoded[MOST_SAMPLES];
    struct file y4m = memory_file(), code = memory_file();
    draw(original, 1, PAGES);
    dprintf(y4m.fd, "YUV4MPEG2 W%d H%d Cmono\n", WIDTH, HEIGHT);
    for (size_t i = 0; i < PAGES; i++) {
        dprintf(y4m.fd, "FRAME\n");
        assert_int_equal(
            file_write(y4m.fd, y4m.name, original + i * WIDTH * HEIGHT, (size_t)WIDTH * HEIGHT), 0);
    }
    read_magic(&y4m);
    struct y4m_reader *video = y4m_open(y4m.fd, y4m.name);
    const struct frac_encode_params params = { .preset = PRESET_DEFAULT, .quality = 50 };
    struct frac_header header;
    struct frac_encode_stats stats;
    assert_non_null(video);
    assert_int_equal(frac_describe_video(&header, video, 2), 0);
    assert_int_equal(frac_encode_video(&context, &params, &header, video, &code, &stats), 0);
    assert_int_equal(stats.key_pictures, 2);
    assert_int_equal(stats.bytes, lseek(code.fd, 0, SEEK_END));
    decode(&code, (struct page[PAGES]){ grey, grey, grey }, PAGES, decoded);
    assert_error_as_reported(original, decoded, &grey, &stats);
    assert_true(frac_psnr(&stats, 1) > 32);
    frac_header_free(&header);
    y4m_close(video);
    close(y4m.fd);
    close(code.fd);
}

static int close_context(void **state)
{
    (void)state;
    context_release(&context);
    devices_close(&devices);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_stack_comes_back_with_every_preset),
                                        cmocka_unit_test(a_target_psnr_is_met),
                                        cmocka_unit_test(a_video_comes_back_as_a_stack) };
    return cmocka_run_group_tests_name("fractal", tests, NULL, close_context);
}
