/* camera_options.c: the options that describe a camera. */
#include "camera_options.h"

#include "base/report.h"

#include <stdlib.h>

#define FIELD(name) offsetof(struct camera_options, name)

const struct option_spec camera_option_table[] = {
    { "gain", 0, OPTION_REALS, FIELD(gain), "G[,G...]", .min = 1e-30, .max = 1e30,
      .help = "DN per electron; one value or one per channel (default: fitted)" },
    { "electrons-per-dn", 0, OPTION_REALS, FIELD(electrons_per_dn), "E[,E...]", .min = 1e-30,
      .max = 1e30, .help = "the reciprocal of --gain, as datasheets give it" },
    { "offset", 0, OPTION_REALS, FIELD(offset), "DN[,DN...]", .min = -1e30, .max = 1e30,
      .help = "what the camera reads in the dark (default: fitted)" },
    { "read-noise", 0, OPTION_REALS, FIELD(read_noise), "E[,E...]", .min = 0, .max = 1e30,
      .help = "standard deviation in the dark, in electrons (default: fitted)" },
    { "estimate", 0, OPTION_FLAG, FIELD(estimate),
      .help = "print the noise model as a line of JSON and stop" },
    { "model", 0, OPTION_TEXT, FIELD(model), "FILE",
      .help = "use the noise model that --estimate printed" },
    { 0 }
};

int camera_options_check(struct camera_options *options)
{
    if (options->gain.count && options->electrons_per_dn.count)
        return fail(NULL, "--gain and --electrons-per-dn state the same thing; give one of them");
    if (!options->model)
        return 0;
    if (camera_has_parameters(options))
        return fail(NULL, "--model holds the gain, offset and read noise; give it or them");
    options->saved = camera_load(options->model, &options->saved_count);
    return options->saved ? 0 : -1;
}

void camera_options_free(struct camera_options *options)
{
    free(options->saved);
    options->saved = NULL;
}
