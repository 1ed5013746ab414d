/* request.h: what the user asked for. */
#ifndef CLPIX_NLSAR_REQUEST_H
#define CLPIX_NLSAR_REQUEST_H

#include "nlsar-filter/core/parameters.h"

/* A text that was not given is NULL. */
struct nlsar_request {
    struct nlsar_parameters parameters;
    const char *pair, *cross, *phase, *coherence, *channel_names, *model;
    bool has_nodata;
    double nodata;
    bool estimate;
    const char *enl, *coherence_out, *quicklook;
};

/* Each reads an option's text into its field of the request. */
bool nlsar_parse_patches(const char *text, void *field);
bool nlsar_parse_scales(const char *text, void *field);
bool nlsar_parse_search(const char *text, void *field);
bool nlsar_parse_rectangle(const char *text, void *field);
bool nlsar_parse_temporal(const char *text, void *field);
bool nlsar_parse_nodata(const char *text, void *field);

#endif
