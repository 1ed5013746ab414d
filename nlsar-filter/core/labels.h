/* labels.h: what a channel's name says of it. */
#ifndef CLPIX_NLSAR_LABELS_H
#define CLPIX_NLSAR_LABELS_H

#include "nlsar-filter/kernels/layout.h"

#include <stdbool.h>
#include <stddef.h>

enum nlsar_piece { PIECE_WHOLE, PIECE_REAL, PIECE_IMAGINARY };

/* In the order in which they enter a scattering vector. */
enum nlsar_antenna { ANTENNA_UNKNOWN, HH, VV, HV, VH, FIRST_PASS, SECOND_PASS, ANTENNAS };

struct nlsar_label {
    enum form form; /* amplitude, intensity, dB or unknown */
    enum nlsar_piece piece;
    enum nlsar_antenna antenna;
    char basis;      /* 'c' or 't' for an element of a matrix, else 0 */
    int row, column; /* of that element, from 0 */
    bool is_phase, is_in_degrees;
    bool is_coherence;
    bool is_of_interferogram;
    bool is_ancillary; /* not radar samples: an angle, a mask */
    int date;          /* as YYYYMMDD, or 0 */
    char stack[64];    /* the words that the bands of its other dates and parts have too */
};

/* Reads `length` characters, such as "Sigma0_VV_db", "q_IW1_VH" or "T12_real", in any case. */
struct nlsar_label nlsar_label_parse(const char *name, size_t length);

#endif
