/* decode.cl: coded blocks back to the file's samples. A work-group takes one block, or two on a
 * CPU.
 *
 * The host has checked where blocks, rows and tables lie, but a stream may hold anything. So every
 * index that comes from one is limited: slots by a mask, classes and codes by a clamp, and the
 * stream's position at each row. Wrong samples are then caught by the chunk's checksum. */
#include "predictor.cl"
#include "rows.cl"
#include "words.cl"

/* Each step of a stream waits for the one before. A CPU fills that time with a second block. */
#if SCHEDULE_GPU || STREAMS
enum { MOST_TOGETHER = 1 };
#else
enum { MOST_TOGETHER = 2 };
#endif

struct decoder {
    uints states[PARTS], entries[PARTS];
    struct half_stream stream;
    struct window window;
    uint touched; /* see warm_stream() */
    struct kernel_block block;
};

/* Blocks of one size and model. */
struct decoders {
    struct decoder *all;
    uint count;
};

/* A GPU keeps the decoder in registers only if its address is plainly constant. On a CPU, loops
 * over lanes take a copy of the window, which their stores then cannot seem to change. */
#if SCHEDULE_GPU
#define EACH_DECODER(own, decoders)                                                                \
    for (struct decoder *const own = (decoders).all, *once = own; once; once = 0)
#else
#define EACH_DECODER(own, decoders)                                                                \
    NO_UNROLL                                                                                      \
    for (struct decoder *own = (decoders).all; own < (decoders).all + (decoders).count; own++)
#endif

/* With PTX, a warp beyond the items that have a pair reads the stream. Meanwhile those predict,
 * and write the row before. */
#define READS_STREAM (!WORDS_PTX || FIRST_LANE >= ROW_PAIRS)

/* The number that choose_tables() gives to the table of a class. */
INLINE uint table_number(const struct kernel_pass *pass, uint class)
{
    return (ZERO_CLASS >> pass->class_shift) + class;
}

/* Puts the number of each sample's table, times SLOTS, where its residual will be. */
INLINE void choose_tables(const struct window *window, const struct kernel_pass *pass, bool odd)
{
    EACH_PAIR (i, window->pairs) {
        const uints smoothed =
            odd ? AT(local, window->next_activity + i) : even_activity(window, i);
        if (!odd)
            AT(local, window->next_activity + i) = smoothed;
        const uints number = class_bits(odd ? odd_activity(window, i, smoothed) : smoothed) >>
                             (CLASS_SHIFT + pass->class_shift);
        AT(local, window->residuals[odd] + i) =
            at_least(at_most(number, table_number(pass, pass->highest_class)),
                     table_number(pass, pass->lowest_class)) *
            SLOTS;
    }
}

/* A step decodes the residuals of the CODER_LANES pairs from `first`, in the next three stages. */
INLINE void find_slots(struct decoder *own, uint lowest, uint first, bool odd, bool is_partial)
{
    local const uint *tables = own->window.residuals[odd] + first + STREAM_LANE;
    EACH_PART (part) {
        const uints table = AT(local, tables + part * STEP_LANES);
        const flags used = has_sample(&own->block, first + part * STEP_LANES + STREAM_LANE, odd);
        own->entries[part] =
            (is_partial ? choose(used, table, lowest) : table) | (own->states[part] & (SLOTS - 1));
    }
}

INLINE void decode_tokens(struct decoder *own, global const uint *slots, uint first, bool odd,
                          bool is_partial)
{
    struct half_stream stream = own->stream;
#if SCHEDULE_GPU /* an item runs in order, so its loads overlap only if they come first */
    EACH_PART (part)
        own->entries[part] = slots[own->entries[part]];
#endif
    EACH_PART (part) {
        uints state = own->states[part];
        uints entry = SCHEDULE_GPU ? own->entries[part]
                                   : ENTRIES(slots, (word_of_lanes *)(own->entries + part), 1);
        if (is_partial) /* for a lane with no sample, a certain token leaves the state as it is */
            entry = choose(has_sample(&own->block, first + part * STEP_LANES + STREAM_LANE, odd),
                           entry, SLOTS | (state & (SLOTS - 1)) << ENTRY_START_SHIFT);
        state = (entry & ENTRY_FIELD) * (state >> PROBABILITY_BITS) +
                (entry >> ENTRY_START_SHIFT & ENTRY_FIELD);
        take_halves(&stream, is_below(state, LOWEST_STATE), &state);
        own->states[part] = state;
        own->entries[part] = entry;
    }
    own->stream.at = stream.at;
}

INLINE void decode_bits(struct decoder *own, uint first, bool odd)
{
    local uint *residuals = own->window.residuals[odd] + first + STREAM_LANE;
    struct half_stream stream = own->stream;
    EACH_PART (part) {
        const uints bits = own->entries[part] >> ENTRY_BITS_SHIFT, state = own->states[part];
        const uints lead = own->entries[part] >> ENTRY_LEAD_SHIFT & 15u;
        uints rest = state >> bits;
        AT(local, residuals + part * STEP_LANES) = state + ((lead - rest) << bits);
        take_halves(&stream, is_below(rest, LOWEST_STATE), &rest);
        own->states[part] = rest;
    }
    own->stream.at = stream.at;
}

INLINE void decode_step(struct decoders decoders, const struct kernel_pass *pass,
                        global const uint *plan, uint first, bool odd, bool is_partial)
{
    const uint lowest = table_number(pass, pass->lowest_class) * SLOTS;
    EACH_DECODER (own, decoders)
        find_slots(own, lowest, first, odd, is_partial);
    EACH_DECODER (own, decoders)
        decode_tokens(own, plan + pass->tables - lowest, first, odd, is_partial);
    EACH_DECODER (own, decoders)
        decode_bits(own, first, odd);
}

INLINE void prepare_pass(struct decoders decoders, const struct kernel_pass *pass, bool odd)
{
    EACH_DECODER (own, decoders) {
        const struct window window = own->window;
        choose_tables(&window, pass, odd);
    }
    LOCAL_BARRIER();
}

INLINE void decode_pass(struct decoders decoders, const struct kernel_pass *pass,
                        global const uint *plan, bool odd)
{
    const uint width = decoders.all->block.width;
    if (!READS_STREAM)
        return;
    if (WORDS_PTX && width == BLOCK_WIDTH) { /* the usual steps, with no branch between them */
        decode_step(decoders, pass, plan, 0, odd, false);
        decode_step(decoders, pass, plan, CODER_LANES, odd, false);
        return;
    }
    NO_UNROLL
    for (uint first = 0; 2 * first < width; first += CODER_LANES) {
        const bool is_partial = 2 * (first + CODER_LANES) > width;
        if (SCHEDULE_GPU || is_partial)
            decode_step(decoders, pass, plan, first, odd, is_partial);
        else
            decode_step(decoders, pass, plan, first, odd, false);
    }
}

INLINE void restore_lanes(const struct window *window, const struct kernel_pass *pass, uint y,
                          bool odd, bool is_plain)
{
    EACH_PAIR (i, window->pairs) {
        const uints prediction = predict(window, pass, window->evens, i, odd);
        const uints sign = spread_bit(prediction, WEIGHT_BITS - 1) & (is_plain ? 0 : pass->mirror);
        const uints residual = AT(local, window->residuals[odd] + i);
        const uints code = (prediction >> WEIGHT_BITS) + ((unfold(residual) ^ sign) - sign);
        if (!odd) {
            AT(local, window->evens + i) = code;
            continue;
        }
        const uints even = AT(local, window->evens + i);
        AT(local, window->now + i) = make_pair(even, or_even(window, i, code, even, is_plain));
        if (CODER == CODER_RANS)
            pass_activity_down(
                window, y, i, AT(local, window->next_activity + i),
                or_even(window, i, residual, AT(local, window->residuals[0] + i), is_plain));
    }
}

/* Turns a pass's residuals into codes. */
INLINE void restore_pass(struct decoders decoders, const struct kernel_pass *pass, uint y, bool odd)
{
    EACH_DECODER (own, decoders) {
        const struct window window = own->window;
        if (is_plain_row(&window, pass->mirror))
            restore_lanes(&window, pass, y, odd, true);
        else
            restore_lanes(&window, pass, y, odd, false);
    }
}

INLINE void restore_rows(struct decoders decoders, const struct kernel_pass passes[2],
                         global const uint *plan, uint y)
{
    if (CODER == CODER_RANS) {
        decode_pass(decoders, passes, plan, false);
        EACH_DECODER (own, decoders)
            share_row(own->window.residuals[0], own->window.pairs);
        prepare_pass(decoders, passes + 1, true);
        decode_pass(decoders, passes + 1, plan, true);
    }
    restore_pass(decoders, passes, y, false);
    EACH_DECODER (own, decoders)
        share_row(own->window.evens, own->window.pairs);
    restore_pass(decoders, passes + 1, y, true);
}

INLINE void read_residuals(const struct window *window, const struct kernel_block *block,
                           global const uchar *planes, uint y)
{
    global const uchar *low = planes + block->coded[0] + y * block->width;
    global const uchar *high = planes + block->coded[1] + y * block->width;
    EACH_ITEM (x, block->width)
        *residual_at(window, x) = low[x] | high[x] << 8;
}

/* Each sample waits for the one to its left, so one item does the row. */
INLINE void restore_as_paper(const struct window *window, const struct kernel_block *block, uint y)
{
    uint left = 0;
    for (uint x = 0; x < (FIRST_LANE == 0 ? block->width : 0); x++) {
        const uint difference = first_of(unfold(*residual_at(window, x)));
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
    EACH_PAIR (i, mapped) {
        const uints codes = AT(local, window->above[0] + i) ^ CENTRE;
        AT(local, window->spare + i) =
            make_pair(at_most(codes & 0xFFFFu, last), at_most(codes >> 16, last));
    }
    EACH_PAIR (i, mapped) {
        uints entries[2];
        look_up_pairs(levels, window->spare + i, entries);
        AT(local, window->spare + i) = make_pair(entries[0], entries[1]);
    }
    write_row(block, row, mapped ? 0 : CENTRE, mapped ? window->spare : window->above[0]);
}

INLINE void read_states(struct decoder *own)
{
    UNROLL_ON_GPU
    for (int step = 0; step < 2 * PARTS; step++) {
        uints *state = own->states + step % PARTS;
        const flags used = has_sample(&own->block, step % PARTS * STEP_LANES + STREAM_LANE, false);
        take_halves(&own->stream, used, state);
        *state = choose(used, *state, LOWEST_STATE);
    }
}

/* Brings in the part of the stream that comes next. On NVIDIA's GPUs a read does that better than
 * a hint, so each item reads a byte, and puts off using it until the next row. */
INLINE void warm_stream(struct decoder *own)
{
    global const uchar *next = (global const uchar *)(own->stream.halves + own->stream.at);
#if WORDS_PTX
    *(volatile local uint *)own->stream.votes = own->touched;
    own->touched = next[32 * STREAM_LANE];
#else
    warm_up(next + BLOCK_WIDTH, BLOCK_WIDTH);
#endif
}

INLINE void start_row(struct decoder *own, global const uint *plan, global const uchar *coded,
                      global uchar *samples, uint y)
{
    if (!SCHEDULE_GPU)
        warm_later_row(&own->block, plan, samples, y);
    if (CODER != CODER_RANS) {
        read_residuals(&own->window, &own->block, coded, y);
        LOCAL_BARRIER();
    } else if (READS_STREAM) {
        own->stream.at = min(own->stream.at, own->block.coded[1] / 2);
        warm_stream(own);
    }
}

kernel void decode_blocks(global const uint *restrict plan, global uchar *restrict coded,
                          global uchar *restrict samples)
{
    local uint memory[MOST_TOGETHER][WINDOW_WORDS] __attribute__((aligned(64)));
    local uint votes[STEP_LANES / 4];
    global const struct kernel_block *blocks = &OWN_BLOCK(plan);
    global const struct kernel_model *model = (global const void *)(plan + blocks->model);
    struct decoder all[MOST_TOGETHER];
    const struct decoders decoders = { all, MOST_TOGETHER == 1 ? 1 : blocks->together };
    const uint rows = decoders.count ? blocks->rows : 0;
    struct kernel_pass passes[2];

    uint opened = 0;
    EACH_DECODER (own, decoders) {
        *own = (struct decoder){ .block = blocks[opened] };
        own->window = open_window(memory[opened++], &own->block);
        own->stream =
            (struct half_stream){ (global ushort *)coded, own->block.coded[0] / 2, votes };
        if (CODER == CODER_RANS && READS_STREAM)
            read_states(own);
    }
    choose_passes(passes, model, 0);
    if (CODER == CODER_RANS)
        prepare_pass(decoders, passes, false);
    for (uint y = 0; y < rows; y++) {
        EACH_DECODER (own, decoders) {
            start_row(own, plan, coded, samples, y);
            if (CODER == CODER_PAPER)
                restore_as_paper(&own->window, &own->block, y);
        }
        if (CODER != CODER_PAPER)
            restore_rows(decoders, passes, plan, y);
        EACH_DECODER (own, decoders) {
            share_row(own->window.now, own->window.pairs);
            slide_window(&own->window, y);
        }
        choose_passes(passes, model, y + 1);
        if (CODER == CODER_RANS)
            prepare_pass(decoders, passes, false);
        EACH_DECODER (own, decoders) {
            const struct window window = own->window;
            const struct kernel_block block = own->block;
            if (FIRST_LANE < ROW_PAIRS)
                write_codes(&window, &block, model, plan, find_row(&block, plan, samples, y));
        }
#if !WORDS_PTX
        LOCAL_BARRIER(); /* for pocl; see cl/work_group.h */
#endif
    }
}
