/* model_sets.c: the sets of probability models, and the turns that pictures take at them. */
#include "model_sets.h"

#include "base/report.h"

#include <stdlib.h>
#include <string.h>

struct frac_model_sets *frac_model_sets_open(void)
{
    struct frac_model_sets *sets = allocate(NULL, 1, sizeof *sets);
    if (sets) {
        pthread_mutex_init(&sets->lock, NULL);
        pthread_cond_init(&sets->turn_passed, NULL);
    }
    return sets;
}

void frac_model_sets_close(struct frac_model_sets *sets)
{
    if (!sets)
        return;
    pthread_mutex_destroy(&sets->lock);
    pthread_cond_destroy(&sets->turn_passed);
    free(sets);
}

struct frac_model_turn frac_models_book(struct frac_model_sets *sets,
                                        struct frac_picture_header *header)
{
    const int set = header->model_set;
    const unsigned in_use = header->flags & PICTURE_IS_KEY ? 0 : sets->state.in_use;
    const bool is_first = !(in_use >> set & 1);
    struct frac_steps *steps = &sets->state.steps[set];
    sets->state.in_use = in_use | 1U << set;
    if (header->flags & PICTURE_KEEPS_STEPS)
        header->steps = *steps;
    else if (!is_first && memcmp(&header->steps, steps, sizeof *steps) == 0)
        header->flags |= PICTURE_KEEPS_STEPS;
    *steps = header->steps;
    return (struct frac_model_turn){ set, sets->booked[set]++, header->flags, is_first };
}

struct frac_models *frac_models_await(struct frac_model_sets *sets, struct frac_model_turn turn)
{
    pthread_mutex_lock(&sets->lock);
    while (sets->done[turn.set] != turn.number)
        pthread_cond_wait(&sets->turn_passed, &sets->lock);
    pthread_mutex_unlock(&sets->lock);
    struct frac_models *models = &sets->state.sets[turn.set];
    if (turn.is_first)
        frac_models_reset(models, turn.flags);
    return models;
}

void frac_models_pass(struct frac_model_sets *sets, struct frac_model_turn turn)
{
    pthread_mutex_lock(&sets->lock);
    sets->done[turn.set]++;
    pthread_cond_broadcast(&sets->turn_passed);
    pthread_mutex_unlock(&sets->lock);
}
