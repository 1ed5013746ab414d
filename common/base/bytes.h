/* bytes.h: the codecs' numbers and deflated parts, written to memory and read from it.
 *
 * Failure is sticky on both sides, so a caller checks once, at the end. */
#ifndef CLPIX_BYTES_H
#define CLPIX_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed; /* out of memory, which has been reported */
};

/* Appends `count` bytes for the caller to fill; NULL after a failure. */
uint8_t *bytes_extend(struct bytes *bytes, size_t count);
void bytes_clear(struct bytes *bytes);
void bytes_free(struct bytes *bytes);

void put_bytes(struct bytes *bytes, const void *data, size_t count);
void put_number(struct bytes *bytes, uint64_t number);
void put_signed(struct bytes *bytes, int64_t number);
void put_real(struct bytes *bytes, double number);

/* Replaces `packed` with the raw deflate stream of `plain`, or with nothing if that is empty. */
int bytes_deflate(struct bytes *packed, const void *plain, size_t size, int level);

/* Replaces `plain` with what a deflate stream holds. Returns 0; -1 after a report; or 1, with no
 * report, unless the stream is sound and holds from `least` to `most` bytes. */
int bytes_inflate(struct bytes *plain, const void *packed, size_t size, size_t least, size_t most);

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

struct cursor cursor_on(const struct bytes *bytes);

/* A number outside its range fails the cursor. A failed cursor gives `least`, or 0. */
uint64_t get_number(struct cursor *cursor, uint64_t least, uint64_t most);
int64_t get_signed(struct cursor *cursor, int64_t least, int64_t most);
double get_real(struct cursor *cursor);

/* Fails the cursor unless `condition` holds. Returns whether it is still sound. */
bool expect(struct cursor *cursor, bool condition);

#endif
