/* decode.cl: coded blocks back to the file's samples. One work-group takes one block.
 *
 * The host has checked where blocks, rows and tables lie, but a stream may hold anything. So every
 * index that comes from one is limited: slots by a mask, classes and codes by a clamp, and the
 * stream's position at each row. Wrong samples are then caught by the chunk's checksum. */
#include "predictor.cl"
#include "rows.cl"
#include "words.cl"

struct source {
    struct half_stream stream;
    uints states[PARTS];
};

/* Decodes the residuals of the CODER_LANES pairs from `first`. */
INLINE void decode_step(struct source *source, const struct window *window,
                        const struct kernel_block *block, const struct kernel_pass *pass,
                        global const uint *plan, uint first, bool odd, uints *residuals)
{
    uints entries[PARTS], *states = source->states;
    UNROLL
    for (int part = 0; part < PARTS; part++) {
        const uint i = first + part * STEP_LANES + FIRST_LANE;
        const uints class =
            at_most(classify(window, i, odd) >> pass->class_shift, pass->highest_class);
        const uints table = at_least(class, pass->lowest_class) - pass->lowest_class;
        entries[part] = table * SLOTS + (states[part] & (SLOTS - 1));
    }
    gather(entries, PARTS, plan + pass->tables, window->spare);
    UNROLL
    for (int part = 0; part < PARTS; part++) {
        /* For a lane with no sample, a certain token leaves the state as it is. */
        entries[part] =
            choose(has_sample(block, first + part * STEP_LANES + FIRST_LANE, odd), entries[part],
                   SLOTS | (states[part] & (SLOTS - 1)) << ENTRY_START_SHIFT);
        states[part] = (entries[part] & ENTRY_FIELD) * (states[part] >> PROBABILITY_BITS) +
                       (entries[part] >> ENTRY_START_SHIFT & ENTRY_FIELD);
        take_halves(&source->stream, is_below(states[part], LOWEST_STATE), states + part);
    }
    UNROLL
    for (int part = 0; part < PARTS; part++) {
        const uints bits = entries[part] >> ENTRY_BITS_SHIFT, rest = states[part] >> bits;
        const uints lead = entries[part] >> ENTRY_LEAD_SHIFT & 15u;
        residuals[part] = states[part] + ((lead - rest) << bits);
        states[part] = rest;
        take_halves(&source->stream, is_below(rest, LOWEST_STATE), states + part);
    }
}

/* Residuals come from `source` for rANS, and otherwise in pairs from window->spare. */
INLINE void restore_pass(struct source *source, const struct window *window,
                         const struct kernel_block *block, global const struct kernel_model *model,
                         global const uint *plan, uint y, bool odd)
{
    const struct kernel_pass pass = pass_of(model, y, odd);
    for (uint first = 0; first < pairs_of(block); first += CODER_LANES) {
        uints residuals[PARTS];
        if (CODER == CODER_RANS)
            decode_step(source, window, block, &pass, plan, first, odd, residuals);
        UNROLL
        for (int part = 0; part < PARTS; part++) {
            const uint i = first + part * STEP_LANES + FIRST_LANE;
            const uints residual = CODER == CODER_RANS
                                       ? residuals[part]
                                       : AT(local, window->spare + i) >> 16 * odd & 0xFFFFu;
            const uints code = code_of(&pass, predict(window, &pass, i, odd), residual);
            remember(window, block, y, i, odd, code, residual);
        }
    }
}

INLINE void read_residuals(const struct window *window, const struct kernel_block *block,
                           global const uchar *planes, uint y)
{
    global const uchar *low = planes + block->coded[0] + y * block->width;
    global const uchar *high = planes + block->coded[1] + y * block->width;
    EACH_ITEM (i, pairs_of(block)) {
        const uint x = 2 * i, next = min(x + 1, block->width - 1);
        window->spare[i] = low[x] | high[x] << 8 | low[next] << 16 | (uint)high[next] << 24;
    }
}

/* Each sample waits for the one to its left, so one item does the row. */
INLINE void restore_as_paper(const struct window *window, const struct kernel_block *block, uint y)
{
    uint left = 0;
    for (uint x = 0; x < (FIRST_LANE == 0 ? block->width : 0); x++) {
        const uint difference = first_of(unfold(half_at(window->spare, x)));
        const uint code = (predict_as_paper(window, x, y, left) + difference) & 0xFFFFu;
        window->now[x / 2] = ((x % 2 ? left : code) | code << 16) ^ CENTRE;
        left = code;
    }
}

INLINE void write_codes(const struct window *window, const struct kernel_block *block,
                        global const struct kernel_model *model, global const uint *plan,
                        global uchar *row)
{
    const uint mapped = model->level_count ? pairs_of(block) : 0, last = model->level_count - 1;
    global const uint *levels = plan + model->map;
    EACH_LANE (i, mapped) {
        const uints codes = AT(local, window->above[0] + i) ^ CENTRE;
        AT(local, window->spare + i) =
            make_pair(at_most(codes & 0xFFFFu, last), at_most(codes >> 16, last));
    }
    local half_of_word *values = (local half_of_word *)window->spare;
    LOCAL_BARRIER();
    LOOK_UP(values, levels, values, 1, 2 * mapped);
    LOCAL_BARRIER();
    write_row(block, row, mapped ? 0 : CENTRE, mapped ? window->spare : window->above[0]);
    LOCAL_BARRIER();
}

kernel void decode_blocks(global const uint *restrict plan, global uchar *restrict coded,
                          global uchar *restrict samples)
{
    local uint memory[WINDOW_WORDS] __attribute__((aligned(64)));
    local uint votes[STEP_LANES / 4];
    const struct kernel_block block = OWN_BLOCK(plan);
    global const struct kernel_model *model = (global const void *)(plan + block.model);
    struct window window = open_window(memory);

    struct source source = { { (global ushort *)coded, block.coded[0] / 2, votes } };
#if CODER == CODER_RANS
    UNROLL
    for (int step = 0; step < 2 * PARTS; step++) {
        uints *state = source.states + step % PARTS;
        const flags used = has_sample(&block, step % PARTS * STEP_LANES + FIRST_LANE, false);
        take_halves(&source.stream, used, state);
        *state = choose(used, *state, LOWEST_STATE);
    }
#endif
    for (uint y = 0; y < block.rows; y++) {
        global uchar *row = find_row(&block, plan, samples, y);
        if (CODER == CODER_RANS) {
            source.stream.at = min(source.stream.at, block.coded[1] / 2);
            warm_up(coded + 2 * source.stream.at + BLOCK_WIDTH, BLOCK_WIDTH);
        } else {
            read_residuals(&window, &block, coded, y);
            LOCAL_BARRIER();
        }
        if (CODER == CODER_PAPER) {
            restore_as_paper(&window, &block, y);
        } else {
            restore_pass(&source, &window, &block, model, plan, y, false);
            extend_row(window.evens, pairs_of(&block));
            restore_pass(&source, &window, &block, model, plan, y, true);
        }
        slide_window(&window, y, pairs_of(&block));
        write_codes(&window, &block, model, plan, row);
    }
}
