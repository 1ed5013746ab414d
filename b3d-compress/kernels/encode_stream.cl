/* encode_stream.cl: the encoder's schedule on an FPGA. Blocks are dealt to PIPELINES copies of
 *
 *     load -> stabilise -> quantise -> predict -> tally
 *
 * where tally makes run lengths for the paper's coder, and counts tokens for rANS. Once the host
 * has turned the counts into entries, the symbols go through as many copies of
 *
 *     fetch -> code
 *
 * A FIFO carries LANES pairs at a time. The host's table holds the stabilising transform, rounded:
 * a device's own square root would not give the same bytes everywhere. */
#include "encode.cl"
#include "predictor.cl"
#include "rows.cl"
#include "words.cl"

#include "cl/fifo.h"

struct looked_up {
    uints first, second; /* each a code and its level */
};

struct coding_step {
    uints symbols[PARTS], entries[PARTS];
};

FIFO(uints, to_stabilise[PIPELINES]);
FIFO(struct looked_up, to_quantise[PIPELINES]);
FIFO(uints, to_predict[PIPELINES]);
FIFO(uints, to_tally[PIPELINES]);
FIFO(struct coding_step, to_code[PIPELINES]);

struct assignment {
    global const uint *plan;
    uint block_count, line;
};

#define FOR_EACH_BLOCK(index, task)                                                                \
    for (uint index = (task).line; index < (task).block_count; index += PIPELINES)

INLINE struct kernel_block block_of(struct assignment task, uint index)
{
    return ((global const struct kernel_block *)task.plan)[index];
}

INLINE global const struct kernel_model *model_of(struct assignment task, uint index)
{
    return (global const void *)(task.plan + block_of(task, index).model);
}

INLINE void load(struct assignment task, global uchar *samples, local uint *row)
{
    FOR_EACH_BLOCK (index, task) {
        const struct kernel_block block = block_of(task, index);
        for (uint y = 0; y < block.rows; y++) {
            warm_later_row(&block, task.plan, samples, y);
            read_row(&block, find_row(&block, task.plan, samples, y), 0, row);
            EACH_LANE (i, pairs_of(&block))
                SEND(to_stabilise[task.line], AT(local, row + i));
        }
    }
}

/* Without a table, a sample is its own code. */
INLINE void stabilise(struct assignment task)
{
    FOR_EACH_BLOCK (index, task) {
        const struct kernel_block block = block_of(task, index);
        global const struct kernel_model *model = model_of(task, index);
        for (uint y = 0; y < block.rows; y++) {
            EACH_LANE (i, pairs_of(&block)) {
                const uints values = RECEIVE(to_stabilise[task.line]);
                struct looked_up found = { values & 0xFFFFu, values >> 16 };
                if (model->level_count) {
                    UNROLL
                    for (int lane = 0; lane < LANES; lane++) {
                        global const uint *map = task.plan + model->map;
                        LANE(uint, found.first, lane) = map[LANE(uint, found.first, lane)];
                        LANE(uint, found.second, lane) = map[LANE(uint, found.second, lane)];
                    }
                }
                SEND(to_quantise[task.line], found);
            }
        }
    }
}

/* In lossy mode the file's samples become what will be restored. */
INLINE void quantise(struct assignment task, global uchar *samples, local uint *levels)
{
    FOR_EACH_BLOCK (index, task) {
        const struct kernel_block block = block_of(task, index);
        for (uint y = 0; y < block.rows; y++) {
            EACH_LANE (i, pairs_of(&block)) {
                const struct looked_up found = RECEIVE(to_quantise[task.line]);
                SEND(to_predict[task.line], codes_of(found.first, found.second));
                AT(local, levels + i) = levels_of(found.first, found.second);
            }
            if (model_of(task, index)->is_lossy)
                write_row(&block, find_row(&block, task.plan, samples, y), 0, levels);
        }
    }
}

/* Sends LANES residuals in the order of the row, or LANES symbols in the order of coding. */
INLINE void send_row(struct assignment task, const struct window *window,
                     const struct kernel_block *block, const struct kernel_pass passes[2], uint y)
{
#if CODER == CODER_PAPER
    EACH_LANE (x, block->width) {
        uints residuals;
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            LANE(uint, residuals, lane) = residual_as_paper(window, x + lane, y);
        SEND(to_tally[task.line], residuals);
    }
#else
    predict_row(window, passes);
    EACH_LANE (i, padded_pairs(block)) {
        uints symbols[2];
        classify_lanes(window, y, i, symbols);
        SEND(to_tally[task.line], or_idle(symbols[0], block, i, false));
        AT(local, window->spare + i) = or_idle(symbols[1], block, i, true);
    }
    EACH_LANE (i, padded_pairs(block))
        SEND(to_tally[task.line], AT(local, window->spare + i));
#endif
}

INLINE void predict_blocks(struct assignment task, local uint *memory)
{
    FOR_EACH_BLOCK (index, task) {
        const struct kernel_block block = block_of(task, index);
        struct window window = open_window(memory, &block);
        struct kernel_pass passes[2];
        for (uint y = 0; y < block.rows; y++) {
            EACH_LANE (i, pairs_of(&block))
                AT(local, window.now + i) = RECEIVE(to_predict[task.line]);
            share_row(window.now, window.pairs);
            choose_passes(passes, model_of(task, index), y);
            send_row(task, &window, &block, passes, y);
            slide_window(&window, y);
        }
    }
}

#if CODER == CODER_PAPER
/* Writes each block's runs as words, of the residual and the length less one, and their number. */
INLINE void tally(struct assignment task, global uint *all_runs, global uint *run_counts)
{
    FOR_EACH_BLOCK (index, task) {
        const struct kernel_block block = block_of(task, index);
        uint count = 0, run = 0;
        for (uint y = 0; y < block.rows; y++) {
            uints residuals;
            for (uint x = 0; x < block.width; x++) {
                if (x % LANES == 0)
                    residuals = RECEIVE(to_tally[task.line]);
                const uint residual = LANE(uint, residuals, x % LANES);
                const bool goes_on = count > 0 && residual == (run & 0xFFFFu) && run < 0xFFFF0000u;
                run = goes_on ? run + 0x10000u : residual;
                count += !goes_on;
                all_runs[block.symbols + count - 1] = run;
            }
        }
        run_counts[index] = count;
    }
}
#else
INLINE void tally(struct assignment task, global uint *all_symbols, global uint *all_counts,
                  local uint *counts)
{
    FOR_EACH_BLOCK (index, task) {
        const struct kernel_block block = block_of(task, index);
        global const struct kernel_model *model = model_of(task, index);
        const uint row_symbols = 2 * padded_pairs(&block);
        clear_counts(counts);
        for (uint y = 0; y < block.rows; y++) {
            EACH_LANE (i, row_symbols) {
                const uints symbols = RECEIVE(to_tally[task.line]);
                AT(global, all_symbols + block.symbols + y * row_symbols + i) = symbols;
                for (int lane = 0; lane < LANES && y % model->count_every == 0; lane++)
                    count_one(counts + (LANE(uint, symbols, lane) >> 16));
            }
        }
        add_counts(all_counts + model->counts, counts);
    }
}

INLINE void fetch(struct assignment task, global const uint *all_symbols,
                  global const uint *all_entries)
{
    FOR_EACH_BLOCK (index, task) {
        const struct kernel_block block = block_of(task, index);
        global const uint *table = all_entries + model_of(task, index)->counts;
        for (int at = symbol_count(&block) - CODER_LANES; at >= 0; at -= CODER_LANES) {
            struct coding_step step;
            for (int i = 0; i < CODER_LANES; i++) {
                const uint symbol = all_symbols[block.symbols + at + i];
                LANE(uint, step.symbols, i) = symbol;
                LANE(uint, step.entries, i) = table[symbol >> 16];
            }
            SEND(to_code[task.line], step);
        }
    }
}

/* As in encode_symbols(), the stream takes the place of symbols that have been fetched. */
INLINE void code(struct assignment task, global uint *all_symbols, global uint *lengths)
{
    FOR_EACH_BLOCK (index, task) {
        const struct kernel_block block = block_of(task, index);
        uints states[PARTS];
        struct half_stream stream = open_stream(&block, all_symbols, 0, states);
        const uint end = stream.at;
        for (uint left = symbol_count(&block); left > 0; left -= CODER_LANES) {
            const struct coding_step step = RECEIVE(to_code[task.line]);
            encode_step(&stream, states, step.symbols, step.entries);
        }
        close_stream(&stream, &block, states);
        lengths[index] = end - stream.at;
    }
}
#endif

/* A kernel that takes arguments cannot be replicated by an attribute. Every stage has the same
 * parameters: the plan and its number of blocks, and the job's four buffers. */
#define REPLICA(stage, line, memory_words, call)                                                   \
    STAGE_KERNEL stage##_##line(global const uint *plan, uint block_count, global uchar *samples,  \
                                global uint *symbols, global uint *counts, global uint *lengths)   \
    {                                                                                              \
        local uint memory[memory_words] __attribute__((aligned(64)));                              \
        const struct assignment task = { plan, block_count, line };                                \
        call;                                                                                      \
    }
#define REPLICATE(stage, memory_words, call)                                                       \
    REPLICA(stage, 0, memory_words, call)                                                          \
    REPLICA(stage, 1, memory_words, call) REPLICA(stage, 2, memory_words, call)

/* clang-format off */
REPLICATE(load, ROW_WORDS, load(task, samples, memory))
REPLICATE(stabilise, 1, stabilise(task))
REPLICATE(quantise, ROW_WORDS, quantise(task, samples, memory))
REPLICATE(predict, WINDOW_WORDS, predict_blocks(task, memory))
#if CODER == CODER_PAPER
REPLICATE(tally, 1, tally(task, symbols, lengths))
#else
REPLICATE(tally, COUNT_WORDS, tally(task, symbols, counts, memory))
REPLICATE(fetch, 1, fetch(task, symbols, counts))
REPLICATE(code, 1, code(task, symbols, lengths))
#endif
