/* drawing.h: signs of labels that a look at a few blocks of a plane would miss. */
#ifndef B3D_DRAWING_H
#define B3D_DRAWING_H

#include "page_noise.h"

enum {
    B3D_MOST_CLASSES = 16, /* noise of 2 DN, the least that step 1 changes, has more values */
    B3D_FLAT_SIDE = 4
};

/* What has been seen of one plane. It starts as zeros. Values count from the type's lowest. */
struct drawing_signs {
    int values[B3D_MOST_CLASSES + 1], value_count; /* the first distinct ones */
    int flats[3], flat_count;                      /* the same, of flat squares */
    int highest;                                   /* at the squares' corners */
};

/* Takes the next rows of the plane: a multiple of B3D_FLAT_SIDE, unless they are its last. */
void b3d_drawing_add_rows(struct drawing_signs *signs, const uint8_t *rows, int count,
                          const struct page *page, int sample);

/* PLANE_NOISY if nothing speaks against it. */
enum plane_kind b3d_drawing_kind(const struct drawing_signs *signs);

#endif
