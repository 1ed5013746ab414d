/* order.h: the order in which a video's pictures are coded, and that in which they are shown.
 *
 * A picture that is coded ahead of its turn is held on a stack until the frames before it have been
 * shown. The top of the stack is the later reference of those frames. */
#ifndef FRACTAL_ORDER_H
#define FRACTAL_ORDER_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_HELD = 5, MOST_AHEAD = 63 };

/* Starts zeroed. */
struct frac_order {
    uint64_t shown;
    int held;
    uint64_t places[MOST_HELD];
};

/* Whether the next picture may have so many frames missing before it. */
static inline bool frac_order_allows(const struct frac_order *order, int ahead)
{
    return order->held == 0 || ahead == 0 ||
           (order->held < MOST_HELD &&
            order->shown + (uint64_t)ahead < order->places[order->held - 1]);
}

/* Takes the next picture, which is shown if `ahead` is 0 and otherwise held. */
static inline void frac_order_add(struct frac_order *order, int ahead)
{
    if (ahead)
        order->places[order->held++] = order->shown + (uint64_t)ahead;
    else
        order->shown++;
}

/* If it is the turn of the top of the stack, shows that; `held` is then the index that it had. */
static inline bool frac_order_pop(struct frac_order *order)
{
    if (order->held == 0 || order->places[order->held - 1] != order->shown)
        return false;
    order->held--;
    order->shown++;
    return true;
}

#endif
