/* zlib_decoder.c: RFC 1950 and 1951. One look-up gives up to two literals. */
#include "zlib_decoder.h"

#include "base/report.h"
#include "base/util.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

enum {
    WINDOW = 1 << 15,
    PIECE = 1 << 17,    /* of the output, and of the input */
    OUTPUT_SLACK = 280, /* a step starts before the limit: literals, then a match in whole words */
    STEP_BYTES = 32,    /* more than a step reads */
    HEADER_BYTES = 640, /* more than a block's header has: 316 lengths of up to 14 bits */
    TABLE_BITS = 12,
    LONGEST_CODE = 15,
    END_OF_BLOCK = 256,
    LITERAL_CODES = 288,
    DISTANCE_CODES = 32,
    NO_SYMBOL = 999
};

/* An entry of the table is symbol << 16 | literals << 8 | bits, with two literals as the bytes of
 * `symbol`. It is 0 for a longer code, which is found from the counts of each length. */
struct code {
    uint32_t table[1 << TABLE_BITS];
    uint16_t counts[LONGEST_CODE + 1], sorted[LITERAL_CODES];
};

struct bit_reader {
    const uint8_t *at;
    uint64_t word;
    unsigned count;
};

struct zlib_decoder {
    struct file *file;
    ssize_t (*read)(void *context, uint8_t *to, size_t room);
    void *context;
    enum { AT_START, AT_BLOCK, IN_STORED, IN_CODED, AT_END } place;
    bool is_last_block, has_fixed_codes, has_read_all;
    size_t stored_left, given, made; /* the last two are places in `output` */
    uint32_t adler;
    struct bit_reader bits;
    uint8_t *input_end; /* zeros follow it */
    struct code literals, distances;
    uint8_t input[PIECE + HEADER_BYTES + STEP_BYTES], output[WINDOW + PIECE + OUTPUT_SLACK];
};

/* Leaves at least 56 bits. */
static inline void refill(struct bit_reader *bits)
{
    uint64_t next;
    memcpy(&next, bits->at, sizeof next);
    bits->word |= le64toh(next) << bits->count;
    bits->at += (63 - bits->count) / 8;
    bits->count |= 56;
}

static inline unsigned take(struct bit_reader *bits, unsigned count)
{
    const unsigned value = bits->word & ((UINT64_C(1) << count) - 1);
    bits->word >>= count;
    bits->count -= count;
    return value;
}

static unsigned fetch(struct bit_reader *bits, unsigned count)
{
    refill(bits);
    return take(bits, count);
}

/* Puts the whole bytes that wait in the word back. */
static void unread(struct bit_reader *bits)
{
    bits->at -= bits->count / 8;
    bits->count %= 8;
    bits->word &= (1U << bits->count) - 1;
}

static int damaged(const struct zlib_decoder *decoder, const char *how)
{
    const struct bit_reader *bits = &decoder->bits;
    return file_damaged(decoder->file, bits->at - bits->count / 8 > decoder->input_end
                                           ? "deflated data ends early"
                                           : how);
}

/* Makes sure of HEADER_BYTES of input, or of the zeros after it. */
static int top_up(struct zlib_decoder *decoder)
{
    unread(&decoder->bits);
    const ptrdiff_t left = decoder->input_end - decoder->bits.at;
    if (left < 0)
        return damaged(decoder, NULL);
    if (left >= HEADER_BYTES || decoder->has_read_all)
        return 0;
    uint8_t *end = (uint8_t *)memmove(decoder->input, decoder->bits.at, (size_t)left) + left;
    decoder->bits.at = decoder->input;
    for (ssize_t got; end < decoder->input + PIECE && !decoder->has_read_all; end += got) {
        if ((got = decoder->read(decoder->context, end, decoder->input + PIECE - end)) < 0)
            return -1;
        decoder->has_read_all = got == 0;
    }
    decoder->input_end = memset(end, 0, HEADER_BYTES + STEP_BYTES);
    return 0;
}

/* Returns false if there are more codes than the lengths allow. */
static bool build_code(struct code *code, const uint8_t *lengths, unsigned count, bool has_literals)
{
    unsigned next[LONGEST_CODE + 2] = { 0 };
    memset(code->counts, 0, sizeof code->counts);
    for (unsigned s = 0; s < count; s++)
        code->counts[lengths[s]]++;
    for (int length = 1, unused = 1; length <= LONGEST_CODE; length++) {
        next[length + 1] = next[length] + code->counts[length];
        if ((unused = 2 * unused - code->counts[length]) < 0)
            return false;
    }
    for (unsigned s = 0; s < count; s++)
        if (lengths[s])
            code->sorted[next[lengths[s]]++] = (uint16_t)s;
    /* The table doubles with each length. Its index is the code with its bits reversed. */
    code->table[0] = 0;
    const uint16_t *symbol = code->sorted;
    for (unsigned length = 1, index = 0; length <= TABLE_BITS; length++) {
        const unsigned half = 1U << (length - 1);
        memcpy(code->table + half, code->table, half * sizeof *code->table);
        for (unsigned i = 0; i < code->counts[length]; i++, symbol++) {
            code->table[index] = *symbol << 16 | (has_literals && *symbol < 256) << 8 | length;
            for (unsigned bit = half; bit && !((index ^= bit) & bit);)
                bit >>= 1;
        }
    }
    for (unsigned i = has_literals << TABLE_BITS; i-- > 0;) { /* downwards, so `second` is single */
        const uint32_t first = code->table[i], second = code->table[i >> (first & 255)];
        const bool pairs = (first & second & 256) && (first & 255) + (second & 255) <= TABLE_BITS;
        code->table[i] = first + (pairs ? (second >> 16 << 24) + (second & 0xffff) : 0);
    }
    return true;
}

/* The code's symbol << 16 | its bits. */
static uint32_t find_long_code(const struct code *code, uint64_t word)
{
    for (unsigned length = 1, rank = 0, skipped = 0; length <= LONGEST_CODE; length++, word >>= 1) {
        rank = 2 * rank + (word & 1);
        if (rank < code->counts[length])
            return (uint32_t)code->sorted[skipped + rank] << 16 | length;
        skipped += code->counts[length];
        rank -= code->counts[length];
    }
    return NO_SYMBOL << 16;
}

/* Not for a literal that the table has. */
static inline unsigned take_symbol(struct bit_reader *bits, const struct code *code)
{
    uint32_t entry = code->table[bits->word % (1 << TABLE_BITS)];
    entry = entry ? entry : find_long_code(code, bits->word);
    take(bits, entry & 255);
    return entry >> 16;
}

static bool read_dynamic_codes(struct zlib_decoder *decoder)
{
    static const uint8_t order[] = { 16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                     11, 4,  12, 3, 13, 2, 14, 1, 15 };
    struct bit_reader *bits = &decoder->bits;
    uint8_t lengths[LITERAL_CODES + DISTANCE_CODES] = { 0 };
    const unsigned literals = 257 + fetch(bits, 5), all = literals + 1 + fetch(bits, 5);
    for (unsigned i = 0, count = 4 + fetch(bits, 4); i < count; i++)
        lengths[order[i]] = (uint8_t)fetch(bits, 3);
    if (!build_code(&decoder->distances, lengths, ARRAY_LEN(order), false))
        return false;
    for (unsigned i = 0, run; i < all; i += run) {
        refill(bits);
        const unsigned symbol = take_symbol(bits, &decoder->distances);
        run = symbol < 16 ? 1 : symbol < 18 ? 3 + take(bits, symbol - 14) : 11 + take(bits, 7);
        if (symbol == NO_SYMBOL || run > all - i || (symbol == 16 && i == 0))
            return false;
        memset(lengths + i, symbol < 16 ? (int)symbol : symbol == 16 ? lengths[i - 1] : 0, run);
    }
    return build_code(&decoder->literals, lengths, literals, true) &&
           build_code(&decoder->distances, lengths + literals, all - literals, false);
}

static void build_fixed_codes(struct zlib_decoder *decoder)
{
    uint8_t lengths[LITERAL_CODES];
    for (int s = 0; s < LITERAL_CODES; s++)
        lengths[s] = s < 144 || s >= 280 ? 8 : s < 256 ? 9 : 7;
    build_code(&decoder->literals, lengths, LITERAL_CODES, true);
    build_code(&decoder->distances, memset(lengths, 5, DISTANCE_CODES), DISTANCE_CODES, false);
}

static int start_block(struct zlib_decoder *decoder)
{
    enum { STORED, FIXED, DYNAMIC };
    struct bit_reader *bits = &decoder->bits;
    decoder->is_last_block = fetch(bits, 1);
    const unsigned type = take(bits, 2);
    decoder->place = type == STORED ? IN_STORED : IN_CODED;
    if (type == STORED) {
        take(bits, bits->count % 8);
        decoder->stored_left = take(bits, 16);
        return decoder->stored_left == (take(bits, 16) ^ 0xffff)
                   ? 0
                   : damaged(decoder, "a deflate block has a wrong length");
    }
    if (type == FIXED && !decoder->has_fixed_codes)
        build_fixed_codes(decoder);
    decoder->has_fixed_codes = type == FIXED;
    return type == FIXED || (type == DYNAMIC && read_dynamic_codes(decoder))
               ? 0
               : damaged(decoder, "a deflate block has a wrong header");
}

static int copy_stored(struct zlib_decoder *decoder)
{
    const size_t left = (size_t)(decoder->input_end - decoder->bits.at);
    const size_t bytes = MIN(MIN(decoder->stored_left, left), WINDOW + PIECE - decoder->made);
    memcpy(decoder->output + decoder->made, decoder->bits.at, bytes);
    decoder->made += bytes;
    decoder->bits.at += bytes;
    if ((decoder->stored_left -= bytes) == 0)
        decoder->place = AT_BLOCK;
    return left == 0 ? file_damaged(decoder->file, "deflated data ends early") : 0;
}

/* May write seven bytes more. A short distance doubles with each word until it is a word long. */
static inline void copy_match(uint8_t *to, size_t distance, size_t length)
{
    const uint8_t *from = to - distance, *end = to + length;
    for (uint64_t word; to < end;) {
        const size_t gap = (size_t)(to - from);
        memcpy(&word, from, sizeof word);
        memcpy(to, &word, sizeof word);
        to += MIN(gap, sizeof word);
        from += gap < sizeof word ? 0 : sizeof word;
    }
}

/* Until the block ends, the piece is full or the input runs low. */
static int decode_symbols(struct zlib_decoder *decoder)
{
    struct bit_reader bits = decoder->bits;
    const uint32_t *table = decoder->literals.table;
    const uint8_t *last_input = decoder->input_end + (decoder->has_read_all ? 8 : -STEP_BYTES);
    uint8_t *to = decoder->output + decoder->made;
    bool is_valid = true;
    while (to < decoder->output + WINDOW + PIECE && bits.at <= last_input) {
        refill(&bits);
        uint32_t entry = table[bits.word % (1 << TABLE_BITS)];
        if (entry & 0x300) {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                const uint16_t pair = htole16(entry >> 16);
                memcpy(to, &pair, sizeof pair);
                to += entry >> 8 & 3;
                take(&bits, entry & 63);
                if (!((entry = table[bits.word % (1 << TABLE_BITS)]) & 0x300))
                    break;
            }
            continue;
        }
        const unsigned symbol = take_symbol(&bits, &decoder->literals), rank = symbol - 257;
        if (symbol < END_OF_BLOCK) {
            *to++ = (uint8_t)symbol;
            continue;
        }
        if (symbol == END_OF_BLOCK)
            decoder->place = AT_BLOCK;
        if (symbol == END_OF_BLOCK || !(is_valid = rank < 29))
            break;
        const size_t length =
            rank < 8    ? 3 + rank
            : rank < 28 ? 3 + ((4 + rank % 4) << (rank / 4 - 1)) + take(&bits, rank / 4 - 1)
                        : 258;
        const unsigned far = take_symbol(&bits, &decoder->distances);
        if (!(is_valid = far < 30))
            break;
        const size_t distance =
            far < 2 ? 1 + far : 1 + ((2 + far % 2) << (far / 2 - 1)) + take(&bits, far / 2 - 1);
        if (!(is_valid = distance <= (size_t)(to - decoder->output)))
            break;
        copy_match(to, distance, length);
        to += length;
    }
    decoder->bits = bits;
    decoder->made = (size_t)(to - decoder->output);
    return is_valid ? 0 : damaged(decoder, "deflated data has a wrong code");
}

static int start_stream(struct zlib_decoder *decoder)
{
    enum { DEFLATE = 8, HAS_DICTIONARY = 0x20 };
    const unsigned method = fetch(&decoder->bits, 8), flags = take(&decoder->bits, 8);
    decoder->place = AT_BLOCK;
    return (method & 0x8f) == DEFLATE && (256 * method + flags) % 31 == 0 &&
                   !(flags & HAS_DICTIONARY)
               ? 0
               : damaged(decoder, "deflated data has a wrong header");
}

static bool is_at_checksum(const struct zlib_decoder *decoder)
{
    return decoder->place == AT_BLOCK && decoder->is_last_block;
}

/* Keeps the last WINDOW bytes, and decodes the next piece after them. */
static int decode_piece(struct zlib_decoder *decoder)
{
    static int (*const steps[])(struct zlib_decoder *) = { start_stream, start_block, copy_stored,
                                                           decode_symbols };
    const size_t kept = MIN(decoder->made, WINDOW);
    memmove(decoder->output, decoder->output + decoder->made - kept, kept);
    decoder->given = decoder->made = kept;
    while (decoder->made < WINDOW + PIECE && !is_at_checksum(decoder))
        if (top_up(decoder) || steps[decoder->place](decoder))
            return -1;
    decoder->adler =
        libdeflate_adler32(decoder->adler, decoder->output + kept, decoder->made - kept);
    if (top_up(decoder) != 0)
        return -1;
    if (!is_at_checksum(decoder))
        return 0;
    take(&decoder->bits, decoder->bits.count);
    decoder->place = AT_END;
    return __builtin_bswap32(fetch(&decoder->bits, 32)) == decoder->adler
               ? top_up(decoder)
               : damaged(decoder, "deflated data has a wrong checksum");
}

struct zlib_decoder *zlib_decoder_open(struct file *file,
                                       ssize_t (*read)(void *context, uint8_t *to, size_t room),
                                       void *context)
{
    struct zlib_decoder *decoder = allocate(file->name, 1, sizeof *decoder);
    if (!decoder)
        return NULL;
    decoder->file = file;
    decoder->read = read;
    decoder->context = context;
    decoder->adler = 1;
    decoder->bits.at = decoder->input_end = decoder->input;
    return decoder;
}

ssize_t zlib_decoder_read(struct zlib_decoder *decoder, uint8_t *to, size_t bytes)
{
    size_t done = 0;
    while (done < bytes && (decoder->given < decoder->made || decoder->place != AT_END)) {
        if (decoder->given == decoder->made && decode_piece(decoder) != 0)
            return -1;
        const size_t part = MIN(bytes - done, decoder->made - decoder->given);
        memcpy(to + done, decoder->output + decoder->given, part);
        decoder->given += part;
        done += part;
    }
    return (ssize_t)done;
}
