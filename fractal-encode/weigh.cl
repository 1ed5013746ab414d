/* weigh.cl: gives each node from 8x8 up the vector that serves it best, with its error and bits.
 *
 * The choice is among the tracked vectors in and around the square, which evens out the field. */
enum { OFFERS = 13, UNITS = 16 };

struct weighing {
    int2 offers[OFFERS];
    int errors[OFFERS][UNITS]; /* -1 first for a vector that is offered twice */
};

/* No motion, the square's four blocks, and the eight that share a side with them. */
INLINE int2 offered_vector(__global const short2 *field, struct square square, int i)
{
    if (i == 0)
        return 0;
    const int block = (i - 1) % 4, ring = (i - 1) / 4;
    const int x = block % 2 + (ring == 1 ? block % 2 * 2 - 1 : 0);
    const int y = block / 2 + (ring == 2 ? block / 2 * 2 - 1 : 0);
    return field_vector(field, square.plane, square.x + x * TRACKED, square.y + y * TRACKED);
}

/* The squared errors of two units side by side. */
INLINE int2 moved_errors(__global const uchar *source, __global const uchar *reference,
                         struct plane plane, int x, int y, int2 vector)
{
    const int2 at = moved_indices(plane, x, y, vector);
    int8 squares = 0;
    UNROLL_BY_4
    for (int row = 0; row < UNIT; row++) {
        const short16 differences =
            widened(ALIGNED(uchar16, source + sample_index(plane, x, y + row))) -
            widened(moved_run(reference, at, row * reference_stride(plane)));
        squares += pair_products(differences, differences);
    }
    return (int2)(total4(squares.lo), total4(squares.hi));
}

INLINE int node_error(SHARED const int *errors, struct place place)
{
    const int side = 1 << (place.size - 1);
    int sum = 0;
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            sum += errors[(place.y / UNIT + y) * 4 + place.x / UNIT + x];
    return sum;
}

/* What the coder is likely to predict for a block. */
INLINE int2 likely_vector(__global const short2 *field, struct plane plane, int x, int y)
{
    const int2 a = field_vector(field, plane, x - 1, y), b = field_vector(field, plane, x, y - 1),
               c = field_vector(field, plane, x - 1, y - 1);
    return (int2)(median_of(a.x, b.x, c.x), median_of(a.y, b.y, c.y));
}

INLINE void choose_offer(__global struct node *node, SHARED const struct weighing *state,
                         struct place place, int2 likely, int offers, int price)
{
    int least = INT_MAX;
    for (int i = 0; i < offers; i++) {
        if (state->errors[i][0] < 0)
            continue;
        const int2 change = state->offers[i] - likely;
        const int bits =
            change.x | change.y ? 2 + signed_bits(change.x) + signed_bits(change.y) : 1;
        const int error = node_error(state->errors[i], place);
        if (error + bits * price < least) {
            least = error + bits * price;
            node->motion_error = error;
            node->motion_bits = bits;
            node->motion_x = state->offers[i].x;
            node->motion_y = state->offers[i].y;
        }
    }
}

/* weigh: the other planes have one offer, which is to follow the first.
 * Team: a square, by offers and pairs of units, and then by nodes. */
__kernel void weigh(struct shape shape, __global const uchar *source,
                    __global const uchar *reference, __global const short2 *field, int price,
                    __global struct node *nodes)
{
    SHARED struct weighing state;
    TAKE_SQUARE(square, shape);
    fetch_square_ahead(source, square);
    fetch_reference_ahead(reference, square);
    const struct plane plane = square.plane;
    const bool follows = square.plane_index > 0;
    const int offers = follows ? 1 : OFFERS;
    FOR_TEAM (i, offers)
        state.offers[i] = offered_vector(field, square, i);
    SYNC_TEAM();
    FOR_TEAM (i, offers) {
        state.errors[i][0] = 0;
        for (int k = 0; k < i; k++)
            if (state.offers[k].x == state.offers[i].x && state.offers[k].y == state.offers[i].y)
                state.errors[i][0] = -1;
    }
    SYNC_TEAM();
    FOR_TEAM (i, offers * UNITS / 2) {
        const int offer = i / (UNITS / 2), pair = i % (UNITS / 2);
        const int x = square.x + pair % 2 * 16, y = square.y + pair / 2 * UNIT;
        if (state.errors[offer][0] < 0)
            continue;
        int2 errors;
        UNROLL_ON_GPU
        for (int unit = 0; unit <= follows; unit++) {
            const int2 at = first_plane_place(shape, x + unit * UNIT, y);
            const int2 vector =
                follows
                    ? followed_vector(shape, field_vector(field, plane_of(shape, 0), at.x, at.y))
                    : state.offers[offer];
            const int2 both = moved_errors(source, reference, plane, x, y, vector);
            errors = (int2)(unit ? errors.x : both.x, both.y);
        }
        vstore2(errors, pair, state.errors[offer]);
    }
    SYNC_TEAM();
    FOR_TEAM (i, NODES - 64) {
        const struct place place = node_place(64 + i);
        const int2 likely =
            follows ? (int2)0 : likely_vector(field, plane, square.x + place.x, square.y + place.y);
        choose_offer(nodes + square.index * NODES + 64 + i, &state, place, likely, offers, price);
    }
    SYNC_TEAM();
}
