/* progress.c: a bar with the time left. The lock of stderr also guards the state, so that a
 * message can clear the bar and print in one step. */
#include "progress.h"

#include "base/util.h"

#include <stdio.h>

enum { BAR_WIDTH = 24 };

/* Short runs show no bar, and the first estimate rests on some work. */
static const double first_delay = 0.5, redraw_period = 0.1;

static struct {
    bool is_drawn;
    size_t input, inputs;
    double weight_before, weight, total_weight;
    double start, next_draw;
} bar;

void progress_start(size_t inputs, double total_weight)
{
    bar.inputs = inputs;
    bar.total_weight = total_weight;
    bar.start = seconds_now();
    bar.next_draw = bar.start + first_delay;
}

void progress_next_input(double weight)
{
    bar.input++;
    bar.weight_before += bar.weight;
    bar.weight = weight;
}

static void draw(double done, double elapsed)
{
    static const char filled[BAR_WIDTH + 1] = "########################";
    const int left = (int)MIN(elapsed * (1 - done) / done + 0.5, 1e9);
    char count[48] = "";
    if (bar.inputs > 1)
        snprintf(count, sizeof count, "  %zu/%zu", bar.input, bar.inputs);
    fprintf(stderr, "\r[%-*.*s] %3d%%%s  %d:%02d:%02d left\033[K", BAR_WIDTH,
            (int)(done * BAR_WIDTH), filled, (int)(done * 100), count, left / 3600, left / 60 % 60,
            left % 60);
    bar.is_drawn = true;
}

void progress_update(double fraction)
{
    if (bar.inputs == 0)
        return;
    const double now = seconds_now();
    const double done = (bar.weight_before + fraction * bar.weight) / bar.total_weight;
    flockfile(stderr);
    if (now >= bar.next_draw && done > 0) {
        draw(MIN(done, 1), now - bar.start);
        bar.next_draw = now + redraw_period;
    }
    funlockfile(stderr);
}

void progress_end_input(bool is_done)
{
    if (is_done) {
        progress_update(1);
    } else {
        bar.total_weight -= bar.weight;
        bar.weight = 0;
    }
}

void progress_clear(void)
{
    flockfile(stderr);
    if (bar.is_drawn)
        fputs("\r\033[K", stderr);
    bar.is_drawn = false;
    funlockfile(stderr);
}
