/* b3d_model_test.c: the encoder's tables can code every residual, and its audit misses nothing. */
#include "b3d-compress/encode/plane.h"
#include "b3d-compress/format/tables.h"

#include <stdlib.h>
#include <string.h>

#include "tests/unit/scratch.h"

static struct b3d_model model;

static uint32_t token_of(uint32_t residual)
{
    const int bits = residual < 8 ? 0 : 29 - __builtin_clz(residual);
    return 4 * bits + (residual >> bits);
}

/* The encoder's entry leads to slots from which the decoder gets the residual back. */
static void check_residual(const uint32_t *entries, const uint32_t *slots, uint32_t residual)
{
    const uint32_t entry = entries[token_of(residual)], bits = entry >> ENTRY_BITS_SHIFT;
    const uint32_t frequency = entry & ENTRY_FIELD,
                   start = entry >> ENTRY_START_SHIFT & ENTRY_FIELD;
    assert_in_range(frequency, 1, SLOTS - start);
    assert_int_equal(slots[start + frequency - 1],
                     frequency | (frequency - 1) << ENTRY_START_SHIFT |
                         residual >> bits << ENTRY_LEAD_SHIFT | bits << ENTRY_BITS_SHIFT);
}

static void sampled_counts_leave_every_residual_codable(void **state)
{
    (void)state;
    static uint32_t counts[COUNT_WORDS], slots[CLASSES * SLOTS];
    unsigned short seed[3] = { 1, 2, 3 };
    for (int round = 0; round < 200; round++) {
        struct b3d_pass *pass = &model.passes[PASS_EVEN];
        memset(counts, 0, sizeof counts);
        for (int i = 0; i < round * round / 8; i++)
            counts[nrand48(seed) % CLASSES * CONTEXT_WORDS + nrand48(seed) % FIRST_ESCAPE] =
                1U << nrand48(seed) % 17;
        pass->class_shift = round % 2;
        b3d_tables_from_counts(&model, counts, false);
        b3d_tables_fill_slots(pass, slots);
        for (uint32_t context = 0; context < CLASSES; context++) {
            uint32_t table = context >> pass->class_shift;
            table = table > pass->highest_class ? pass->highest_class : table;
            table = table < pass->lowest_class ? 0 : table - pass->lowest_class;
            for (uint32_t residual = 0; residual < VALUES; residual += 1 + residual / 8)
                check_residual(counts + context * CONTEXT_WORDS, slots + table * SLOTS, residual);
        }
    }
}

static void audit_sees_any_wrong_sample(void **state)
{
    (void)state;
    enum { WIDTH = 1030, ROWS = 2, COUNT = WIDTH * ROWS };
    static struct b3d_chunk chunk = { .group_count = 1,
                                      .run_count = 1,
                                      .groups = { { WIDTH, 1, 2, .block_rows = ROWS } },
                                      .runs = { { .rows = ROWS } } };
    static uint32_t map[VALUES];
    b3d_chunk_lay_out(&chunk);
    for (model.levels.count = 0; model.levels.count < 1000; model.levels.count++)
        model.levels.values[model.levels.count] = 5 * model.levels.count;
    b3d_levels_fill_map(&model.levels, map);
    uint16_t original[COUNT], restored[COUNT];
    for (int i = 0; i < COUNT; i++) {
        original[i] = i;
        restored[i] = (i + 2) / 5 * 5;
    }
    const struct b3d_plane planes = { .chunk = &chunk };
    assert_true(b3d_planes_follow_map(planes, (uint8_t *)original, (uint8_t *)restored, map));
    assert_true(b3d_planes_follow_map(planes, (uint8_t *)original, (uint8_t *)original, NULL));
    assert_false(b3d_planes_follow_map(planes, (uint8_t *)original, (uint8_t *)restored, NULL));
    for (int i = 0; i < COUNT; i++) {
        restored[i] += 5;
        assert_false(b3d_planes_follow_map(planes, (uint8_t *)original, (uint8_t *)restored, map));
        restored[i] -= 5;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(
                                            sampled_counts_leave_every_residual_codable),
                                        cmocka_unit_test(audit_sees_any_wrong_sample) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
