/* plan.c: what is done to each sample of a page's pixels. */
#include "plan.h"

#include "channel.h"

#include <stdlib.h>

int prescription_open(struct prescription *prescription, const struct request *request,
                      const struct noise_model *noise)
{
    struct channel *channels = allocate(noise->info->name, noise->count, sizeof *channels);
    *prescription = (struct prescription){ request, noise, channels };
    for (size_t i = 0; channels && i < noise->count; i++)
        channel_from_noise(&channels[i], &noise->channels[i], isnan(request->sigma));
    return channels ? 0 : -1;
}

void prescription_close(struct prescription *prescription)
{
    free(prescription->channels);
}

/* NULL for a sample that is to be copied. */
static const struct channel *channel_of(const struct prescription *prescription, size_t page,
                                        int sample)
{
    const struct channel_noise *noise = noise_of(prescription->noise, page, sample);
    if (!noise || prescription->request->strength == 0)
        return NULL;
    const struct channel *channel = &prescription->channels[noise - prescription->noise->channels];
    return channel->unit.wide > 0 ? channel : NULL;
}

bool prescription_is_joint(const struct prescription *prescription, size_t page)
{
    const enum channel_mode mode = prescription->request->channel_mode;
    if (mode == CHANNELS_SEPARATE || prescription->noise->info->pages[page].channels < 3)
        return false;
    for (int sample = 0; sample < 3; sample++)
        if (!channel_of(prescription, page, sample))
            return false;
    return mode == CHANNELS_JOINT || noise_of(prescription->noise, page, 0)->survey.is_colour;
}

int prescribe(const struct prescription *prescription, size_t page, struct treatment *treatments,
              struct channel *channels)
{
    const struct page *shape = &prescription->noise->info->pages[page];
    const bool is_joint = prescription_is_joint(prescription, page);
    int count = 0;
    for (int sample = 0; sample < shape->channels; sample++) {
        const struct channel *channel = channel_of(prescription, page, sample);
        channels[sample] = channel ? *channel : (struct channel){ 0 };
        channel_allow_for_mirrors(&channels[sample], shape->width, shape->height);
        if (shape->has_nodata)
            channels[sample].nodata[0] = level_of(shape->nodata);
        if (is_joint && (sample == 1 || sample == 2))
            continue;
        treatments[count] =
            (struct treatment){ .sample = sample, .count = is_joint && sample == 0 ? 3 : 1 };
        if (channel)
            treatments[count].method = method_for(prescription->request, channel);
        count++;
    }
    return count;
}
