/* fractal_coder_test.c: what the range coder is given comes back, whatever the probabilities. */
#include "fractal-encode/format/coder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SYMBOLS = 20000, TREE_BITS = 5, HEAD = 0x7f };

struct model {
    struct bit_model flag, bit, tree[1 << TREE_BITS];
    struct number_model number;
};

/* One in `rarity` of the flags and bits is a 0. Long runs of 1s push the code to the top of the
 * range, from where a carry runs through many bytes. */
static void code_symbols(struct frac_coder *coder, unsigned short rarity)
{
    unsigned short seed[3] = { rarity };
    struct model model = { 0 };
    for (int i = 0; i < SYMBOLS; i++) {
        const int kind = (int)(nrand48(seed) % (i % 4096 < 2048 ? 6 : 3));
        const int bit = nrand48(seed) % rarity != 0, count = 1 + (int)(nrand48(seed) % 65536);
        const int value = (int)(nrand48(seed) % count), leaf = value % (1 << TREE_BITS);
        const int number = (1 - 2 * bit) * (value % 65535 >> count % 16);
        const int wanted[] = { bit, bit, bit, leaf, value, number };
        const int given = coder->decodes ? 0 : wanted[kind];
        const int found = kind == 0   ? code_flag(coder, &model.flag, given)
                          : kind == 1 ? code_bit(coder, &model.bit, given)
                          : kind == 2 ? code_bypass_bit(coder, given)
                          : kind == 3 ? code_tree(coder, model.tree, TREE_BITS, given)
                          : kind == 4 ? code_uniform(coder, count, given)
                                      : code_signed(coder, &model.number, given);
        if (found != wanted[kind])
            fail_msg("rarity %d, symbol %d of kind %d: %d for %d", rarity, i, kind, found,
                     wanted[kind]);
    }
}

static void symbols_come_back(void **state)
{
    (void)state;
    for (unsigned short rarity = 1; rarity < 20000; rarity *= 2) {
        struct bytes bytes = { 0 };
        struct frac_coder writer = { .decodes = false };
        put_number(&bytes, HEAD);
        assert_int_equal(frac_range_encoder_start(&writer.encoder, &bytes), 0);
        const int64_t first_written = coder_bits(&writer);
        code_symbols(&writer, rarity);
        const int64_t bits = coder_bits(&writer) - first_written;
        frac_range_encoder_finish(writer.encoder);
        assert_true(bytes.size <= 2 + (size_t)bits / 8);

        struct cursor cursor = cursor_on(&bytes);
        assert_int_equal(get_number(&cursor, 0, HEAD), HEAD);
        struct frac_coder reader = { .decodes = true, .decoder = range_decoder_start(cursor) };
        const int64_t first_read = coder_bits(&reader);
        code_symbols(&reader, rarity);
        assert_false(reader.decoder.is_broken);
        assert_int_equal(coder_bits(&reader) - first_read, bits);
        bytes_free(&bytes);
    }
}

static void steady_models_adapt_as_others_do(void **state)
{
    (void)state;
    for (int bias = -32704; bias <= 32704; bias++) {
        for (int bit = 0; bit <= 1; bit++) {
            struct bit_model model = { (int16_t)bias, STEADY_COUNT };
            const struct bit_model wanted = updated_model(model, bit);
            update_flag_model(&model, bit);
            assert_int_equal(model.bias, wanted.bias);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(symbols_come_back),
                                        cmocka_unit_test(steady_models_adapt_as_others_do) };
    return cmocka_run_group_tests_name("fractal_coder", tests, NULL, NULL);
}
