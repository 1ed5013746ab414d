/* sr_reference_match.h: the search for similar patches, for the stages that use it. */
#ifndef CLPIX_SR_REFERENCE_MATCH_H
#define CLPIX_SR_REFERENCE_MATCH_H

#include "sr_reference.h"

enum { CELL = 3, PATCH = 6, TERMS = 16, MOST_MATCHES = 16 };

struct patch {
    int x, y; /* the top left corner */
    double contrast, mean;
    int code[TERMS];
};

typedef void sr_match_visitor(void *context, const struct patch *query,
                              const struct patch matches[]);

/* Finds the matches of the queries from cell `first` up to `end`, and hands each to `visit`. */
void sr_reference_search(const struct sr_pass *pass, struct sr_array queries, struct sr_array guide,
                         int first, const int end[2], sr_match_visitor *visit, void *context);

#endif
