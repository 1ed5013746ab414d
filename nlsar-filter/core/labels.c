/* labels.c: what a channel's name says of it, word by word. */
#include "labels.h"

#include <ctype.h>
#include <string.h>

/* `list` has a space on both sides of each word. */
static bool is_among(const char *word, const char *list)
{
    const size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static void read_word(struct nlsar_label *label, const char *word)
{
    static const char *const antennas[ANTENNAS] = { "",
                                                    " hh s11 rh ch ",
                                                    " vv s22 ",
                                                    " hv s12 rv cv ",
                                                    " vh s21 ",
                                                    " first mst ref ",
                                                    " second slv slv1 sec sec1 " };
    /* The more telling word wins, as in Sigma0_VV_db, Gamma0_amplitude and i_VV_mst. */
    if (is_among(word, " db decibel decibels "))
        label->form = FORM_DB;
    if (is_among(word, " amplitude amp magnitude ") && label->form != FORM_DB)
        label->form = FORM_AMPLITUDE;
    if (is_among(word, " intensity power sigma0 gamma0 beta0 c11 c22 c33 t11 t22 t33 ") &&
        label->form == FORM_UNKNOWN)
        label->form = FORM_INTENSITY;
    for (int i = (int)label->antenna + 1; i < ANTENNAS; i++)
        if (is_among(word, antennas[i]))
            label->antenna = i;
    if (is_among(word, " i re real "))
        label->piece = PIECE_REAL;
    if (is_among(word, " q im imag imaginary "))
        label->piece = PIECE_IMAGINARY;
    if (is_among(word, " c11 c12 c13 c22 c23 c33 t11 t12 t13 t22 t23 t33 ")) {
        label->basis = word[0];
        label->row = word[1] - '1';
        label->column = word[2] - '1';
    }
    label->is_phase |= is_among(word, " phase ");
    label->is_in_degrees |= is_among(word, " deg degree degrees ");
    label->is_coherence |=
        is_among(word, " coh cor corr correlation cc ") || strstr(word, "coherence");
    label->is_of_interferogram |= is_among(word, " ifg igram ") || strstr(word, "interferogram");
    label->is_ancillary |= strstr(word, "angle") || strstr(word, "mask") ||
                           strstr(word, "unwrapped") ||
                           is_among(word, " other elevation dem latitude longitude topo unw ");
}

struct nlsar_label nlsar_label_parse(const char *name, size_t length)
{
    struct nlsar_label label = { .form = FORM_UNKNOWN,
                                 .is_in_degrees = memmem(name, length, "°", strlen("°")) };
    char word[64];
    size_t used = 0;
    for (size_t i = 0; i <= length; i++) {
        if (i < length && isalnum((unsigned char)name[i])) {
            if (used < sizeof word - 1)
                word[used++] = (char)tolower((unsigned char)name[i]);
        } else if (used > 0) {
            word[used] = '\0';
            read_word(&label, word);
            used = 0;
        }
    }
    return label;
}
