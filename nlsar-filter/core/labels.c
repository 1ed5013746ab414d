/* labels.c: what a channel's name says of it, word by word. */
#include "labels.h"

#include "base/util.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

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

/* SNAP writes 01Jan2020; others write 20200101 or 2020-01-01. */
static int read_date(const char *name, size_t length)
{
    static const struct {
        const char *format;
        int length;
    } spellings[] = { { "%d%b%Y", 9 }, { "%Y%m%d", 8 }, { "%Y-%m-%d", 10 } };
    char text[16];
    snprintf(text, sizeof text, "%.*s", (int)MIN(length, sizeof text), name);
    for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
        struct tm date = { 0 };
        const char *end = strptime(text, spellings[i].format, &date);
        if (end == text + spellings[i].length && !isdigit((unsigned char)*end) && date.tm_year > 0)
            return (date.tm_year + 1900) * 10000 + (date.tm_mon + 1) * 100 + date.tm_mday;
    }
    return 0;
}

/* SNAP numbers the dates after the first: slv1, slv2 and so on. */
static void add_to_stack(struct nlsar_label *label, const char *word, const char *spelling)
{
    char stem[8];
    snprintf(stem, sizeof stem, "%.*s", (int)MIN(strcspn(word, "0123456789"), sizeof stem), word);
    const size_t used = strlen(label->stack);
    if (*stem && !is_among(stem, " mst slv ref sec ") &&
        !is_among(word, " i re real q im imag imaginary "))
        snprintf(label->stack + used, sizeof label->stack - used, "_%.*s", (int)strlen(word),
                 spelling);
}

struct nlsar_label nlsar_label_parse(const char *name, size_t length)
{
    struct nlsar_label label = { .form = FORM_UNKNOWN,
                                 .is_in_degrees = memmem(name, length, "°", strlen("°")) };
    char word[64];
    size_t used = 0;
    for (size_t i = 0; i <= length; i++) {
        if (i < length && isalnum((unsigned char)name[i])) {
            if (used == 0 && !label.date)
                label.date = read_date(name + i, length - i);
            if (used < sizeof word - 1)
                word[used++] = (char)tolower((unsigned char)name[i]);
        } else if (used > 0) {
            word[used] = '\0';
            read_word(&label, word);
            add_to_stack(&label, word, name + i - used);
            used = 0;
        }
    }
    return label;
}
