/* model_sets.h: the sets of probability models, and the turns that pictures take at them.
 *
 * A picture goes on from the last one of its own set, and waits for no other. */
#ifndef FRACTAL_MODEL_SETS_H
#define FRACTAL_MODEL_SETS_H

#include "syntax.h"

#include <pthread.h>

struct frac_model_state {
    unsigned in_use; /* a bit for each set that a picture has had since the last key picture */
    struct frac_steps steps[MODEL_SETS];
    struct frac_models sets[MODEL_SETS];
};

struct frac_model_sets {
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    unsigned booked[MODEL_SETS], done[MODEL_SETS];
    struct frac_model_state state;
};

struct frac_model_turn {
    int set;
    unsigned number, flags;
    bool is_first;
};

struct frac_model_sets *frac_model_sets_open(void);
void frac_model_sets_close(struct frac_model_sets *sets);

/* One picture at a time, in the file's order. Each turn must then be awaited and passed on.
 * Fills in the steps of a header that keeps them, and marks one that could. */
struct frac_model_turn frac_models_book(struct frac_model_sets *sets,
                                        struct frac_picture_header *header);
struct frac_models *frac_models_await(struct frac_model_sets *sets, struct frac_model_turn turn);
void frac_models_pass(struct frac_model_sets *sets, struct frac_model_turn turn);

#endif
