/* tables.c: from counts of tokens to frequencies, and from frequencies to the kernels' tables. */
#include "tables.h"

#include "base/util.h"

#include <string.h>

enum {
    FIRST_HIGH_TOKEN = 56,     /* residuals from 2^15, which take the second escape */
    STRIDE = 4,                /* a fixed count, which compilers turn into one vector store */
    LEAST_COUNT = 700,         /* a class with fewer does not repay its table */
    LEAST_SAMPLED_COUNT = 400, /* where each token that was counted stands for several */
    /* A slot costs every symbol 1.44 / SLOTS bits, and an escape costs its own some ten more: a
     * token is worth a slot if it would fill a seventh of it. */
    RARITY = 7
};

static uint32_t bits_of(int token)
{
    return token >= FIRST_ESCAPE ? ESCAPE_BITS : token < 8 ? 0 : token / 4 - 1;
}

static uint32_t lead_of(int token)
{
    return token >= FIRST_ESCAPE ? token - FIRST_ESCAPE : token < 8 ? token : 4 + token % 4;
}

static int escape_for(int token)
{
    return FIRST_ESCAPE + (token >= FIRST_HIGH_TOKEN);
}

/* A context is padded with zeros to a length that compilers turn into whole vectors. */
static uint32_t sum_of(const uint32_t *counts)
{
    uint32_t sum = 0;
    for (int token = 0; token < CONTEXT_WORDS; token++)
        sum += counts[token];
    return sum;
}

static void add_counts(uint32_t *restrict sums, const uint32_t *restrict counts)
{
    for (int token = 0; token < CONTEXT_WORDS; token++)
        sums[token] += counts[token];
}

/* The token that gains most from one more slot (change 1), or loses least from one fewer (-1). */
static int token_to_change(const uint16_t *frequencies, const uint32_t *counts, int change)
{
    int best = -1;
    for (int token = 0; token < TOKENS; token++) {
        if (frequencies[token] == 0 || frequencies[token] + change == 0)
            continue;
        if (best < 0 || change * (int64_t)counts[token] * (2 * frequencies[best] + change) >
                            change * (int64_t)counts[best] * (2 * frequencies[token] + change))
            best = token;
    }
    return best;
}

static void normalise(uint16_t *frequencies, uint32_t *counts, bool are_complete)
{
    uint64_t total = sum_of(counts);
    if (total == 0)
        total = counts[0] = 1;
    int left = SLOTS;
    for (int token = 0; token < TOKENS; token++) {
        if (token < FIRST_ESCAPE && (uint64_t)counts[token] * SLOTS * RARITY < total) {
            counts[escape_for(token)] += counts[token];
            counts[token] = 0;
        }
        const bool is_needed = counts[token] > 0 || (token >= FIRST_ESCAPE && !are_complete);
        const uint64_t share = ((uint64_t)counts[token] * SLOTS + total / 2) / total;
        frequencies[token] = MAX(share, is_needed);
        left -= frequencies[token];
    }
    for (const int change = left > 0 ? 1 : -1; left != 0; left -= change)
        frequencies[token_to_change(frequencies, counts, change)] += change;
}

/* Sparse classes at either end join their neighbours. */
static void choose_frequencies(struct b3d_pass *pass, const uint32_t *counts, uint32_t classes,
                               bool are_complete)
{
    uint32_t merged[CLASSES][CONTEXT_WORDS] = { 0 };
    for (uint32_t i = 0; i < classes; i++)
        add_counts(merged[i >> pass->class_shift], counts + i * CONTEXT_WORDS);
    const uint32_t least = are_complete ? LEAST_COUNT : LEAST_SAMPLED_COUNT;
    uint32_t low = 0, high = (classes - 1) >> pass->class_shift;
    for (; low < high && sum_of(merged[low]) < least; low++)
        add_counts(merged[low + 1], merged[low]);
    for (; low < high && sum_of(merged[high]) < least; high--)
        add_counts(merged[high - 1], merged[high]);
    pass->lowest_class = low;
    pass->highest_class = high;
    for (uint32_t i = low; i <= high; i++)
        normalise(pass->frequencies[i], merged[i], are_complete);
}

static void fill_entries(const uint16_t *frequencies, uint32_t *entries)
{
    for (int token = TOKENS - 1, start = SLOTS; token >= 0; token--) {
        start -= frequencies[token];
        entries[token] = frequencies[token] || token >= FIRST_ESCAPE
                             ? frequencies[token] | (uint32_t)start << ENTRY_START_SHIFT |
                                   bits_of(token) << ENTRY_BITS_SHIFT
                             : entries[escape_for(token)];
    }
}

void b3d_tables_from_counts(struct b3d_model *model, uint32_t counts[COUNT_WORDS],
                            bool are_complete)
{
    uint32_t *context = counts;
    for (struct b3d_pass *pass = model->passes; pass < model->passes + PASSES; pass++) {
        const bool is_top = pass >= model->passes + PASS_TOP; /* always counted */
        const uint32_t classes = is_top ? 1 : CLASSES;
        choose_frequencies(pass, context, classes, are_complete || is_top);
        for (uint32_t i = 0, last = CLASSES; i < classes; i++, context += CONTEXT_WORDS) {
            const uint32_t table =
                MIN(MAX(i >> pass->class_shift, pass->lowest_class), pass->highest_class);
            if (table == last)
                memcpy(context, context - CONTEXT_WORDS, TOKENS * sizeof *context);
            else
                fill_entries(pass->frequencies[table], context);
            last = table;
        }
    }
    counts[IDLE_CONTEXT * CONTEXT_WORDS] = SLOTS; /* a certain token leaves the state as it is */
}

size_t b3d_tables_slot_count(const struct b3d_pass *pass)
{
    return (size_t)(pass->highest_class - pass->lowest_class + 1) * SLOTS;
}

void b3d_tables_fill_slots(const struct b3d_pass *pass, uint32_t *slots)
{
    for (uint32_t i = pass->lowest_class; i <= pass->highest_class; i++)
        for (int token = 0; token < TOKENS; token++) {
            const uint32_t frequency = pass->frequencies[i][token];
            const uint32_t entry =
                frequency | lead_of(token) << ENTRY_LEAD_SHIFT | bits_of(token) << ENTRY_BITS_SHIFT;
            uint32_t slot = 0;
            for (; slot + STRIDE <= frequency; slot += STRIDE)
                for (uint32_t k = 0; k < STRIDE; k++)
                    slots[k + (size_t)slot] = entry | (slot + k) << ENTRY_START_SHIFT;
            for (; slot < frequency; slot++)
                slots[slot] = entry | slot << ENTRY_START_SHIFT;
            slots += frequency;
        }
}
