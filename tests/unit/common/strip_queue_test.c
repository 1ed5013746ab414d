/* strip_queue_test.c: pieces are stored once and in order, and none after a failure. */
#include "base/util.h"
#include "image/strip_queue.h"

#include <stdlib.h>

#include "tests/unit/scratch.h" /* last, since cmocka makes a macro of fail() */

enum { ROOM = 4 * STRIP_BYTES }; /* of a queue with one thread and no memory to spare */

static const uint8_t zeros[ROOM + 1];

/* Adds a strip of one row, whose top is the number of its first piece. */
static int add_strip(struct strip_queue *queue, size_t top, int bytes, size_t piece_count)
{
    const struct page page = { bytes, LONGEST_SIDE, 1, .type = SAMPLE_U8 };
    const struct strip_layout layout = { NULL, &page, 1, piece_count };
    return strip_queue_append(queue, &layout, zeros, top, 1);
}

struct ledger {
    _Atomic size_t stored;
    size_t failing;
    bool fails_to_store, is_disordered;
};

static int compress(void *context, struct strip_piece *piece)
{
    const struct ledger *ledger = context;
    piece->memory = malloc(1);
    piece->checksum = piece->strip->top + piece->index;
    return piece->checksum == ledger->failing && !ledger->fails_to_store ? -1 : 0;
}

static int store(void *context, const struct strip_piece *piece)
{
    struct ledger *ledger = context;
    if (piece->checksum == ledger->failing)
        return -1;
    ledger->is_disordered |= piece->checksum != ledger->stored++;
    return 0;
}

static const struct strip_coder coder = { compress, store };

/* Some strips are large enough to make the caller wait. */
static int add_strips(struct strip_queue *queue, int count, size_t *pieces, unsigned short seed[3])
{
    for (int i = 0; i < count; i++) {
        const size_t top = *pieces, piece_count = 1 + nrand48(seed) % 3;
        *pieces += piece_count;
        if (add_strip(queue, top, nrand48(seed) % 30 ? 1 : ROOM + 1, piece_count) != 0)
            return -1;
    }
    return 0;
}

static void every_piece_is_stored_in_order(void **state)
{
    (void)state;
    unsigned short seed[3] = { 1, 2, 3 };
    for (int turn = 0; turn < 40; turn++) {
        struct ledger ledger = { .failing = SIZE_MAX };
        struct strip_queue *queue = strip_queue_open(NULL, &coder, &ledger, 1 + turn, 0);
        size_t pieces = 0;
        for (int round = 0; round < 2; round++) {
            assert_int_equal(add_strips(queue, nrand48(seed) % 30, &pieces, seed), 0);
            assert_int_equal(strip_queue_drain(queue), 0);
            assert_int_equal(ledger.stored, pieces);
        }
        assert_false(ledger.is_disordered);
        strip_queue_close(queue);
    }
}

static void a_failure_is_passed_on_and_ends_the_storing(void **state)
{
    (void)state;
    unsigned short seed[3] = { 4, 5, 6 };
    for (int turn = 0; turn < 40; turn++) {
        struct ledger ledger = { .failing = nrand48(seed) % 30, .fails_to_store = turn % 2 };
        struct strip_queue *queue = strip_queue_open(NULL, &coder, &ledger, 1 + turn / 2, 0);
        size_t pieces = 0;
        assert_true(add_strips(queue, 30, &pieces, seed) != 0 || strip_queue_drain(queue) != 0);
        strip_queue_close(queue);
        assert_in_range(ledger.stored, 0, ledger.failing);
        assert_false(ledger.is_disordered);
    }
}

static void no_more_waits_than_the_room_holds(void **state)
{
    (void)state;
    struct ledger ledger = { .failing = SIZE_MAX };
    struct strip_queue *queue = strip_queue_open(NULL, &coder, &ledger, 1, 0);
    for (size_t i = 0; i < 100; i++) {
        assert_int_equal(add_strip(queue, i, ROOM / 2, 1), 0);
        assert_in_range(i + 1 - ledger.stored, 0, 2);
    }
    strip_queue_close(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_piece_is_stored_in_order),
        cmocka_unit_test(a_failure_is_passed_on_and_ends_the_storing),
        cmocka_unit_test(no_more_waits_than_the_room_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
