/* b3d_words_test.cl: applies the helpers of words.cl to COUNT pairs of words. */
#include "b3d-compress/kernels/words.cl"

kernel void apply(global const uint *in, global uint *out, global ushort *halves)
{
    local uint votes[STEP_LANES / 4];
    struct half_stream stream = { halves, STEP_LANES + COUNT, votes };
    for (int i = COUNT - STEP_LANES + FIRST_LANE; i >= 0; i -= STEP_LANES) {
        const uints a = AT(global, in + i), b = AT(global, in + COUNT + i);
        uints rest;
        AT(global, out + i) = divide(a, b, &rest);
        AT(global, out + COUNT + i) = rest;
        AT(global, out + 2 * COUNT + i) = dot_pairs(a * 77777u, 0x80007FF3u);
        AT(global, out + 3 * COUNT + i) = logarithm(b + 3u, 2);
        put_halves(&stream, is_below(b & 7u, 3), a);
    }
    GLOBAL_BARRIER();
    EACH_LANE (i, COUNT) {
        const flags wanted = is_below(AT(global, in + COUNT + i) & 7u, 3);
        uints taken = 0;
        take_halves(&stream, wanted, &taken);
        AT(global, out + 4 * COUNT + i) = taken;
    }
}
