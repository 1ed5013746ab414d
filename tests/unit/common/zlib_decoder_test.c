/* zlib_decoder_test.c: what zlib deflates comes back, and damage never passes for the data. */
#include "base/util.h"
#include "image/deflate/zlib_decoder.h"
#include "tests/unit/tiff_sample.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "tests/unit/scratch.h" /* last, since cmocka makes a macro of fail() */

enum { MOST = 500000 };

static uint8_t plain[MOST], coded[2 * MOST], back[MOST + 1];
static unsigned short seed[3] = { 3 };

static size_t below(size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

/* Stretches of noise, of symbols with very unequal counts, and of copies from near and far. */
static void draw(size_t bytes)
{
    for (size_t i = 0; i < bytes;) {
        const size_t kind = below(4), length = below(below(9) ? 300 : 40000);
        const size_t distance = 1 + below(kind == 2 ? 9 : 32768);
        for (const size_t end = MIN(i + length, bytes); i < end; i++)
            plain[i] = kind >= 2 && distance <= i ? plain[i - distance]
                       : kind == 1                ? (size_t)__builtin_ctzl(nrand48(seed) + 1)
                                                  : below(256);
    }
}

/* Each part has its own level and strategy, so that every kind of block follows every other. */
static size_t deflate_in_parts(size_t bytes)
{
    z_stream stream = { .next_in = plain, .next_out = coded, .avail_out = sizeof coded };
    assert_int_equal(deflateInit(&stream, 1), Z_OK);
    do {
        const int level = (int)below(8);
        assert_int_equal(deflateParams(&stream, level, (int)below(Z_FIXED + 1)), Z_OK);
        stream.avail_in = below(bytes - stream.total_in + 1);
        stream.avail_in += stream.total_in + stream.avail_in < bytes;
        deflate(&stream, below(2) ? Z_BLOCK : Z_SYNC_FLUSH);
    } while (stream.total_in < bytes);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static ssize_t read_some(void *context, uint8_t *to, size_t room)
{
    struct extent *unread = context;
    const size_t wanted = 1 + below(room), bytes = MIN(wanted, unread->bytes);
    memcpy(to, coded + unread->offset, bytes);
    *unread = (struct extent){ unread->offset + bytes, unread->bytes - bytes };
    return (ssize_t)bytes;
}

/* Returns how many bytes there were, up to MOST + 1, or -1. */
static ssize_t inflate_all(size_t length)
{
    struct file file = { .name = "stream" };
    struct zlib_decoder *decoder =
        zlib_decoder_open(&file, read_some, &(struct extent){ 0, length });
    ssize_t done = 0, got = 1;
    start_listening();
    while (got > 0 && done <= MOST)
        done += got = zlib_decoder_read(decoder, back + done, 1 + below(sizeof back - done));
    assert_int_equal(strstr(stop_listening(), "damaged") != NULL, got < 0);
    free(decoder);
    return got < 0 ? -1 : done;
}

static void sound_streams_come_back(void **state)
{
    (void)state;
    for (int round = 0; round < 90; round++) {
        const size_t bytes = round < 3 ? (size_t)round : below(round % 3 ? 3000 : MOST);
        draw(bytes);
        assert_int_equal(inflate_all(deflate_in_parts(bytes)), bytes);
        assert_true(memcmp(plain, back, bytes) == 0);
    }
}

static void cut_and_changed_streams_are_refused(void **state)
{
    (void)state;
    for (int round = 0; round < 2000; round++) {
        const size_t bytes = below(round % 100 ? 1500 : MOST);
        draw(bytes);
        const size_t length = deflate_in_parts(bytes);
        assert_int_equal(inflate_all(round % 2 ? below(length) : length - 1), -1);
        const size_t place = below(length);
        coded[place] ^= 1 << below(8);
        const ssize_t got = inflate_all(length);
        if (got >= 0 && got <= MOST) /* the change was in padding, or else fooled the checksum */
            assert_int_equal(adler32(1, back, got), adler32(1, plain, bytes));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { scratch_test(sound_streams_come_back),
                                        scratch_test(cut_and_changed_streams_are_refused) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
