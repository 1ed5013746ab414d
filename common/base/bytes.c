/* bytes.c: the codecs' numbers and deflated parts, written to memory and read from it. */
#include "bytes.h"

#include "report.h"
#include "util.h"

#include <libdeflate.h>

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { DEFLATE_MOST_RATIO = 1032 }; /* 258 bytes from two bits */
enum { DEFLATE_LEVELS = 13 };

/* Setting one up takes longer than its work on a few hundred bytes, so the last used is kept. A
 * library keeps nothing between calls. */
#ifdef CLPIX_LIBRARY
#define SWAP_SPARE(spare, used) (used)
#else
#define SWAP_SPARE(spare, used) atomic_exchange(&(spare), used)
static struct libdeflate_compressor *_Atomic spare_compressors[DEFLATE_LEVELS];
static struct libdeflate_decompressor *_Atomic spare_decompressor;
#endif

static int fail_memory(void)
{
    return fail(NULL, "out of memory; try a smaller --memory");
}

uint8_t *bytes_extend(struct bytes *bytes, size_t count)
{
    if (!bytes->failed && (!bytes->data || count > bytes->capacity - bytes->size)) {
        const size_t capacity = MAX(bytes->size + count, 2 * bytes->size + 256);
        uint8_t *data = realloc(bytes->data, capacity);
        bytes->failed = !data && fail_memory();
        if (data)
            *bytes = (struct bytes){ data, bytes->size, capacity, false };
    }
    if (bytes->failed)
        return NULL;
    bytes->size += count;
    return bytes->data + bytes->size - count;
}

void bytes_clear(struct bytes *bytes)
{
    bytes->size = 0;
    bytes->failed = false;
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){ 0 };
}

void put_bytes(struct bytes *bytes, const void *data, size_t count)
{
    uint8_t *place = bytes_extend(bytes, count);
    if (place && count)
        memcpy(place, data, count);
}

void put_number(struct bytes *bytes, uint64_t number)
{
    uint8_t digits[10];
    size_t count = 0;
    for (; number > 127; number >>= 7)
        digits[count++] = (uint8_t)(number | 128);
    digits[count++] = (uint8_t)number;
    put_bytes(bytes, digits, count);
}

void put_signed(struct bytes *bytes, int64_t number)
{
    put_number(bytes, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
}

void put_real(struct bytes *bytes, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    put_number(bytes, bits);
}

int bytes_deflate(struct bytes *packed, const void *plain, size_t size, int level)
{
    bytes_clear(packed);
    if (size == 0)
        return 0;
    struct libdeflate_compressor *compressor = SWAP_SPARE(spare_compressors[level], NULL);
    if (!compressor && !(compressor = libdeflate_alloc_compressor(level)))
        return fail_memory();
    const size_t room = libdeflate_deflate_compress_bound(compressor, size);
    if (bytes_extend(packed, room))
        packed->size = libdeflate_deflate_compress(compressor, plain, size, packed->data, room);
    libdeflate_free_compressor(SWAP_SPARE(spare_compressors[level], compressor));
    return packed->failed ? -1 : 0;
}

int bytes_inflate(struct bytes *plain, const void *packed, size_t size, size_t least, size_t most)
{
    bytes_clear(plain);
    most = MIN(most, size * DEFLATE_MOST_RATIO);
    if (!bytes_extend(plain, most))
        return -1;
    if (size == 0)
        return least > 0;
    struct libdeflate_decompressor *decompressor = SWAP_SPARE(spare_decompressor, NULL);
    if (!decompressor && !(decompressor = libdeflate_alloc_decompressor()))
        return fail_memory();
    size_t used = 0;
    const enum libdeflate_result result = libdeflate_deflate_decompress_ex(
        decompressor, packed, size, plain->data, most, &used, &plain->size);
    libdeflate_free_decompressor(SWAP_SPARE(spare_decompressor, decompressor));
    return result != LIBDEFLATE_SUCCESS || used != size || plain->size < least;
}

struct cursor cursor_on(const struct bytes *bytes)
{
    const uint8_t *start = bytes->data ? bytes->data : (const uint8_t *)"";
    return (struct cursor){ start, start + bytes->size, false };
}

bool expect(struct cursor *cursor, bool condition)
{
    cursor->failed |= !condition;
    return !cursor->failed;
}

uint64_t get_number(struct cursor *cursor, uint64_t least, uint64_t most)
{
    uint64_t number = 0;
    for (int shift = 0; expect(cursor, cursor->at < cursor->end); shift += 7) {
        const uint8_t digit = *cursor->at++;
        number |= (uint64_t)(digit & 127) << shift;
        if (!expect(cursor, shift < 63 || digit <= 1) || digit < 128)
            break;
    }
    return expect(cursor, number >= least && number <= most) ? number : least;
}

int64_t get_signed(struct cursor *cursor, int64_t least, int64_t most)
{
    const uint64_t folded = get_number(cursor, 0, UINT64_MAX);
    const int64_t number = folded & 1 ? -(int64_t)(folded >> 1) - 1 : (int64_t)(folded >> 1);
    return expect(cursor, number >= least && number <= most) ? number : least;
}

double get_real(struct cursor *cursor)
{
    const uint64_t bits = get_number(cursor, 0, UINT64_MAX);
    double number;
    memcpy(&number, &bits, sizeof number);
    return expect(cursor, isfinite(number)) ? number : 0;
}
