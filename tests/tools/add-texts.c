/* add-texts.c: puts compressed texts of any size into a PNG file, after its header.
 *
 * add-texts KEYWORD COUNT MIB <INPUT >OUTPUT   each text is that many MiB of the letter a */
#include "base/bytes.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MIB = 1 << 20, HEADER_END = 33 };

/* After a full flush a block stands alone, so one that was deflated once can be repeated. */
static void put_letters(struct bytes *chunk, long count)
{
    static uint8_t letters[MIB], block[MIB];
    memset(letters, 'a', MIB);
    z_stream stream = { .next_in = letters, .avail_in = MIB, .next_out = block, .avail_out = MIB };
    if (deflateInit2(&stream, 9, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK ||
        deflate(&stream, Z_FULL_FLUSH) != Z_OK)
        abort();
    const uLong sum_of_one = adler32(1, letters, MIB);
    uint32_t sum = 1;
    put_bytes(chunk, "\x78\x9c", 2);
    for (long i = 0; i < count; i++) {
        put_bytes(chunk, block, stream.total_out);
        sum = adler32_combine(sum, sum_of_one, MIB);
    }
    put_bytes(chunk, "\x03\x00", 2); /* an empty last block */
    put_bytes(chunk, &(uint32_t){ htobe32(sum) }, sizeof sum);
    deflateEnd(&stream);
}

static void copy_input(size_t count)
{
    for (int c; count > 0 && (c = getchar()) != EOF; count--)
        putchar(c);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    struct bytes chunk = { 0 };
    put_bytes(&chunk, "zTXt", 4);
    put_bytes(&chunk, argv[1], strlen(argv[1]));
    put_bytes(&chunk, "\0", 2); /* the keyword's end, and the method */
    put_letters(&chunk, strtol(argv[3], NULL, 10));
    const uint32_t length = htobe32(chunk.size - 4);
    put_bytes(&chunk, &(uint32_t){ htobe32(crc32(0, chunk.data, chunk.size)) }, 4);
    copy_input(HEADER_END);
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--) {
        fwrite(&length, sizeof length, 1, stdout);
        fwrite(chunk.data, 1, chunk.size, stdout);
    }
    copy_input(SIZE_MAX);
    bytes_free(&chunk);
    return fclose(stdout) != 0;
}
