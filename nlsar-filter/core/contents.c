/* contents.c: what a scene's channels amount to. Where their names leave a doubt, it asks. */
#include "contents.h"

#include "base/report.h"
#include "base/util.h"

#include <math.h>
#include <string.h>

#define FOR_CHANNELS(channel, scene)                                                               \
    for (const struct nlsar_channel *(channel) = (scene)->channels;                                \
         (channel) < (scene)->channels + (scene)->channel_count; (channel)++)

static bool is_complex(const struct nlsar_scene *scene, const struct nlsar_channel *channel)
{
    return sample_info[scene->sources[channel->source].page.type].is_complex;
}

static bool is_radar(const struct nlsar_channel *channel)
{
    return !channel->is_mask && !channel->label.is_ancillary && !channel->label.is_coherence;
}

static struct nlsar_part *add_part(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                                   const struct nlsar_channel *channel, enum action action,
                                   int plane)
{
    struct nlsar_part *part = &contents->parts[contents->part_count++];
    *part = (struct nlsar_part){ .channel = channel,
                                 .number = channel->index * (is_complex(scene, channel) ? 2 : 1),
                                 .plane = plane,
                                 .action = action,
                                 .weight = channel->label.is_in_degrees && plane == PHASE_PLANE &&
                                                   contents->is_pair
                                               ? M_PI / 180
                                               : 1 };
    return part;
}

int nlsar_fail_unnamed(const struct nlsar_scene *scene, const struct nlsar_channel *channel)
{
    return fail(
        nlsar_channel_file(scene, channel),
        "nothing says what band %d holds; give --input amplitude, intensity, db or phase, or "
        "name complex or covariance bands with --bands",
        channel->index + 1);
}

static enum form form_of(const struct nlsar_channel *channel,
                         const struct nlsar_parameters *parameters)
{
    return parameters->form == FORM_UNKNOWN ? channel->label.form : parameters->form;
}

static int find_detected(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                         const struct nlsar_parameters *parameters)
{
    contents->channels = 1;
    contents->keeps_layout = true;
    FOR_CHANNELS (channel, scene) {
        if (!is_radar(channel))
            continue;
        contents->forms[contents->layer_count] = form_of(channel, parameters);
        add_part(contents, scene, channel, ACTION_SET, 0)->layer = contents->layer_count++;
    }
    return contents->layer_count
               ? 0
               : fail(scene->name, "no band is named as radar data; name them with --bands");
}

/* Layer by layer, in the order of the bands. A file's takes the place of the input's own. */
static int add_coherences(struct nlsar_contents *contents, const struct nlsar_scene *scene)
{
    const struct nlsar_channel *last = NULL;
    int count = 0;
    FOR_CHANNELS (channel, scene)
        if (channel->label.is_coherence && !is_complex(scene, channel)) {
            add_part(contents, scene, last = channel, ACTION_SET, COHERENCE_PLANE)->layer = count++;
            contents->given_coherence = COHERENCE_OF_WINDOW;
        }
    if (last && count != contents->layer_count)
        return fail(nlsar_channel_file(scene, last),
                    "has %d bands of coherence for %d of phase; give one for each", count,
                    contents->layer_count);
    return 0;
}

static bool is_part_of_phase(const struct nlsar_scene *scene, const struct nlsar_channel *channel)
{
    return is_complex(scene, channel) || channel->label.is_phase ||
           channel->label.piece != PIECE_WHOLE;
}

/* Counts the bands of each sort, which are given to the layers in their order. Beside bands that
 * are named as an interferogram's, the others are the images that it came from. */
static int add_formed(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                      enum form form, int counts[PHASE_PLANE + 1])
{
    bool has_names = false, has_interferogram = false;
    FOR_CHANNELS (channel, scene) {
        const bool is_named = is_radar(channel) && is_part_of_phase(scene, channel);
        has_names |= is_named;
        has_interferogram |= is_named && channel->label.is_of_interferogram;
    }
    FOR_CHANNELS (channel, scene) {
        const struct nlsar_label *label = &channel->label;
        const bool is_whole = is_complex(scene, channel),
                   is_nameless = !has_names && label->form == FORM_UNKNOWN;
        if (!is_radar(channel) || !(is_part_of_phase(scene, channel) || is_nameless) ||
            (has_interferogram && !label->is_of_interferogram))
            continue;
        const int plane = is_whole                      ? 0
                          : label->piece != PIECE_WHOLE ? label->piece == PIECE_IMAGINARY
                          : is_nameless && form == FORM_INTERFEROGRAM ? counts[0] > counts[1]
                                                                      : PHASE_PLANE;
        for (int i = 0; i <= is_whole; i++) {
            struct nlsar_part *part = add_part(contents, scene, channel, ACTION_SET, plane + i);
            part->number += i;
            part->layer = counts[plane + i]++;
        }
    }
    return counts[form == FORM_PHASE ? PHASE_PLANE : 0];
}

static bool mixes_antennas(const struct nlsar_contents *contents)
{
    enum nlsar_antenna antennas[MOST_LAYERS] = { 0 };
    for (const struct nlsar_part *part = contents->parts;
         part < contents->parts + contents->part_count; part++) {
        const enum nlsar_antenna own = part->channel->label.antenna;
        if (own && antennas[part->layer] && own != antennas[part->layer])
            return true;
        antennas[part->layer] = MAX(own, antennas[part->layer]);
    }
    return false;
}

static int find_formed(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                       enum form form)
{
    if (scene->has_two_files)
        return fail(scene->name, "an interferogram is formed already; leave out --pair");
    *contents = (struct nlsar_contents){
        .channels = 2, .is_pair = true, .is_formed = true, .keeps_layout = true
    };
    int counts[PHASE_PLANE + 1] = { 0 };
    contents->layer_count = add_formed(contents, scene, form, counts);
    if (form == FORM_PHASE && (counts[0] || counts[1]))
        return fail(scene->name, "its samples are complex; give --input interferogram");
    if (form == FORM_PHASE && contents->layer_count == 0)
        return fail(scene->name, "no band is named as a phase; name them with --bands");
    if (contents->layer_count == 0 || counts[0] != counts[1] || mixes_antennas(contents) ||
        counts[PHASE_PLANE] > contents->layer_count)
        return fail(scene->name, "an interferogram needs complex bands, or an i and a q for each "
                                 "in like order; name them as "
                                 "in --bands i,q,coherence, or give --input phase");
    for (int i = 0; i < contents->layer_count; i++)
        contents->forms[i] = form;
    return add_coherences(contents, scene);
}

static const char *second_file(const struct nlsar_scene *scene)
{
    const struct nlsar_channel *channel = scene->channels;
    while (channel->label.antenna != SECOND_PASS)
        channel++;
    return nlsar_channel_file(scene, channel);
}

static int find_detected_pair(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                              const struct nlsar_parameters *parameters)
{
    const struct nlsar_channel *images[2] = { 0 }, *phase = NULL;
    int image_count = 0, phase_count = 0, first_count = 0;
    FOR_CHANNELS (channel, scene) {
        if (is_radar(channel) && channel->label.is_phase) {
            phase = channel;
            phase_count++;
        } else if (is_radar(channel)) {
            images[image_count++ % 2] = channel;
            first_count += scene->has_two_files && channel->source == 0;
        }
    }
    if (image_count != 2 || phase_count != 1)
        return fail(phase_count > 1                       ? nlsar_channel_file(scene, phase)
                    : image_count > 2 && first_count == 1 ? second_file(scene)
                                                          : scene->name,
                    "a pair that is not complex needs two images and one phase; give --pair "
                    "and --phase with a band each, or --bands amplitude,amplitude,phase");
    contents->layer_count = 1;
    contents->channels = 2;
    contents->is_pair = true;
    for (int i = 0; i < 2; i++) {
        if ((contents->forms[i] = form_of(images[i], parameters)) == FORM_UNKNOWN)
            return nlsar_fail_unnamed(scene, images[i]);
        add_part(contents, scene, images[i], ACTION_SET, i);
    }
    add_part(contents, scene, phase, ACTION_SET, PHASE_PLANE);
    if (contents->forms[0] != contents->forms[1])
        return fail(nlsar_channel_file(scene, images[1]),
                    "band %d is in other units than band %d of %s; convert one, or give --input",
                    images[1]->index + 1, images[0]->index + 1,
                    nlsar_channel_file(scene, images[0]));
    return add_coherences(contents, scene);
}

/* Counts the real and imaginary parts of each antenna, and returns how many antennas there are;
 * or 0 if one is incomplete or repeated. */
static int count_antennas(const struct nlsar_scene *scene, int counts[ANTENNAS][2])
{
    FOR_CHANNELS (channel, scene) {
        const bool is_whole = is_complex(scene, channel);
        if (!is_radar(channel))
            continue;
        if (!is_whole && channel->label.piece == PIECE_WHOLE &&
            channel->label.form == FORM_UNKNOWN && !channel->label.is_phase)
            return 0;
        counts[channel->label.antenna][0] += is_whole || channel->label.piece == PIECE_REAL;
        counts[channel->label.antenna][1] += is_whole || channel->label.piece == PIECE_IMAGINARY;
    }
    int total = 0;
    for (int i = 0; i < ANTENNAS; i++) {
        if (counts[i][0] != counts[i][1] || counts[i][0] > 1)
            return 0;
        total += counts[i][0];
    }
    return total;
}

/* Full polarimetry has the vector (HH, sqrt 2 X, VV), where X is the mean of HV and VH. */
static void add_antenna(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                        enum nlsar_antenna antenna, int entry, double weight, enum action action)
{
    FOR_CHANNELS (channel, scene)
        for (int i = 0; i < 2 && is_radar(channel) && channel->label.antenna == antenna; i++)
            if (is_complex(scene, channel) ||
                channel->label.piece == (i ? PIECE_IMAGINARY : PIECE_REAL)) {
                struct nlsar_part *part = add_part(contents, scene, channel, action, 2 * entry + i);
                part->number += is_complex(scene, channel) ? i : 0;
                part->weight = weight;
            }
}

static int find_complex(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                        const struct nlsar_parameters *parameters)
{
    if ((parameters->form != FORM_UNKNOWN && parameters->form != FORM_COMPLEX) ||
        scene->has_phase_file)
        return fail(scene->name, "its samples are complex; leave out --input and --phase");
    int counts[ANTENNAS][2] = { 0 };
    const int total = count_antennas(scene, counts),
              passes = counts[FIRST_PASS][0] + counts[SECOND_PASS][0];
    const bool is_first_whole = counts[FIRST_PASS][0] == 1 && counts[FIRST_PASS][1] == 1;
    if (scene->has_two_files && (total != 2 || passes != 2))
        return fail(is_first_whole ? second_file(scene) : scene->name,
                    "each image of a pair must hold one complex band, or its i and q; choose "
                    "them with --bands, naming the rest \"other\"");
    if (total == 0 || (total > 1 && (counts[ANTENNA_UNKNOWN][0] || (passes && passes != total))) ||
        (total > 2 && !(counts[HH][0] && counts[VV][0])))
        return fail(scene->name,
                    "nothing says which complex band is which; name them, as in --bands "
                    "HH,HV,VH,VV or --bands i_VV,q_VV, or give --temporal if they are dates");
    *contents = (struct nlsar_contents){ .layer_count = 1,
                                         .channels = MIN(total, MOST_CHANNELS),
                                         .forms = { FORM_COMPLEX },
                                         .is_pair = passes == 2,
                                         .basis = total > 1 && !passes ? 'c' : 0 };
    for (int antenna = 0, entry = 0; antenna < ANTENNAS; antenna++) {
        if (!counts[antenna][0])
            continue;
        if (total > 2 && antenna >= HV)
            add_antenna(contents, scene, antenna, 1, total == 4 ? M_SQRT1_2 : M_SQRT2,
                        total == 4 && antenna == VH ? ACTION_ADD : ACTION_SET);
        else
            add_antenna(contents, scene, antenna, total > 2 ? 2 * entry++ : entry++, 1, ACTION_SET);
    }
    return 0;
}

static bool is_imaginary_part_of(const struct nlsar_channel *part, const struct nlsar_channel *real)
{
    return is_radar(part) && part->label.piece == PIECE_IMAGINARY && part->source == real->source &&
           part->label.date == real->label.date &&
           strcasecmp(part->label.stack, real->label.stack) == 0;
}

/* For a time series, each complex image is a layer of its own. */
static int find_intensities(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                            const struct nlsar_parameters *parameters)
{
    if (parameters->form != FORM_UNKNOWN && parameters->form != FORM_COMPLEX)
        return fail(scene->name, "its samples are complex; leave out --input");
    contents->channels = 1;
    int unpaired = 0, images = 0, last_source = -1;
    FOR_CHANNELS (real, scene) {
        const bool is_whole = is_complex(scene, real);
        images += !real->is_mask && real->index == 0;
        unpaired += is_radar(real) && !is_whole && real->label.piece == PIECE_IMAGINARY;
        if (!is_radar(real) || !(is_whole || real->label.piece == PIECE_REAL))
            continue;
        const struct nlsar_channel *imaginary = real;
        int matches = is_whole;
        FOR_CHANNELS (other, scene)
            if (!is_whole && is_imaginary_part_of(other, real)) {
                imaginary = other;
                matches++;
            }
        unpaired += matches == 1 ? is_whole - 1 : MOST_SCENE_CHANNELS;
        images -= real->source != last_source;
        last_source = real->source;
        add_part(contents, scene, real, ACTION_SET, 0)->layer = contents->layer_count;
        struct nlsar_part *part = add_part(contents, scene, imaginary, ACTION_SET, 1);
        part->number += is_whole;
        part->layer = contents->layer_count;
        contents->forms[contents->layer_count++] = FORM_COMPLEX;
    }
    if (images > 0)
        return fail(scene->name, "only one of it and --cross is complex; give two of one kind");
    return unpaired ? fail(scene->name, "each i needs one q of the same name; name them as in "
                                        "--bands i_VV,q_VV,i_VH,q_VH")
                    : 0;
}

/* Returns a bit for each plane that the channel gives. */
static unsigned add_element(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                            const struct nlsar_channel *channel)
{
    const struct nlsar_label *label = &channel->label;
    const bool is_diagonal = label->row == label->column;
    const int plane =
        is_diagonal ? label->row : contents->channels + 2 * (label->row + label->column - 1);
    if (is_complex(scene, channel)) {
        add_part(contents, scene, channel, ACTION_SET, plane);
        add_part(contents, scene, channel, is_diagonal ? ACTION_COPY : ACTION_SET,
                 is_diagonal ? 0 : plane + 1)
            ->number++;
        return (is_diagonal ? 1U : 3U) << plane;
    }
    if (is_diagonal ? label->piece == PIECE_IMAGINARY : label->piece == PIECE_WHOLE)
        return 0;
    return 1U << add_part(contents, scene, channel, ACTION_SET,
                          plane + (label->piece == PIECE_IMAGINARY))
                     ->plane;
}

static int find_covariance(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                           const struct nlsar_parameters *parameters)
{
    if (parameters->form != FORM_UNKNOWN && parameters->form != FORM_COVARIANCE)
        return fail(scene->name, "its bands are elements of a matrix; leave out --input");
    *contents = (struct nlsar_contents){
        .layer_count = 1, .channels = 2, .forms = { FORM_COVARIANCE }, .keeps_layout = true
    };
    FOR_CHANNELS (channel, scene)
        if (is_radar(channel) && channel->label.basis) {
            contents->channels = MAX(contents->channels, channel->label.column + 1);
            contents->basis = channel->label.basis;
        }
    unsigned planes = 0;
    bool is_clear = !scene->has_two_files;
    FOR_CHANNELS (channel, scene) {
        if (!is_radar(channel))
            continue;
        const unsigned added = channel->label.basis && channel->label.basis == contents->basis
                                   ? add_element(contents, scene, channel)
                                   : 0;
        is_clear &= added && !(added & planes);
        planes |= added;
    }
    if (!is_clear || planes + 1 != 1U << contents->channels * contents->channels)
        return fail(scene->name,
                    "its bands do not name each element of one matrix once; name them, as in "
                    "--bands C11,C12_real,C12_imag,C22");
    return 0;
}

static bool is_filtered(const struct nlsar_contents *contents, const struct nlsar_channel *channel)
{
    for (int i = 0; i < contents->part_count && is_radar(channel); i++)
        if (contents->parts[i].channel == channel)
            return true;
    return false;
}

static void add_masks_and_copies(struct nlsar_contents *contents, const struct nlsar_scene *scene)
{
    const int masked_plane = contents->forms[0] == FORM_PHASE ? PHASE_PLANE : 0;
    FOR_CHANNELS (channel, scene) {
        if (channel->is_mask)
            add_part(contents, scene, channel, ACTION_MASK, masked_plane)->layer = EVERY_LAYER;
        const bool has_result =
            channel->source == 0 ||
            (contents->channels == 1 && !scene->sources[channel->source].is_inner_mask);
        const bool is_copied =
            contents->keeps_layout && has_result && !is_filtered(contents, channel);
        for (int i = 0; is_copied && i <= is_complex(scene, channel); i++)
            add_part(contents, scene, channel, ACTION_COPY, 0)->number += i;
        if (is_radar(channel) && channel->has_nodata && !contents->has_nodata) {
            contents->has_nodata = true;
            contents->nodata = channel->nodata;
        }
    }
    contents->zero_means_nodata =
        contents->has_nodata && contents->nodata == 0 && contents->forms[0] >= FORM_COVARIANCE;
}

/* FORM_INTERFEROGRAM or FORM_PHASE, if the names say so. A phase beside two images is a pair's. */
static enum form form_by_names(const struct nlsar_scene *scene)
{
    int phases = 0, images = 0;
    bool has_complex = false, has_name = false;
    FOR_CHANNELS (channel, scene) {
        const struct nlsar_label *label = &channel->label;
        const bool is_real = !is_complex(scene, channel) && label->piece == PIECE_WHOLE;
        has_name |= label->is_coherence && scene->has_coherence_file;
        if (!is_radar(channel))
            continue;
        has_complex |= !is_real;
        has_name |= !is_real && (label->is_of_interferogram || label->is_phase);
        const bool is_phase =
            label->is_phase || (label->is_of_interferogram && label->form == FORM_UNKNOWN);
        phases += is_phase;
        images += !is_phase && !label->is_of_interferogram;
    }
    if (scene->has_two_files)
        return FORM_UNKNOWN;
    if (has_complex)
        return has_name ? FORM_INTERFEROGRAM : FORM_UNKNOWN;
    return phases > 0 && (phases != 1 || images != 2) ? FORM_PHASE : FORM_UNKNOWN;
}

int nlsar_contents_find(struct nlsar_contents *contents, const struct nlsar_scene *scene,
                        const struct nlsar_parameters *parameters)
{
    bool has_elements = parameters->form == FORM_COVARIANCE, has_complex = false,
         is_pair = scene->has_two_files;
    FOR_CHANNELS (channel, scene) {
        has_elements |= is_radar(channel) && channel->label.row != channel->label.column;
        has_complex |= is_complex(scene, channel) ||
                       (is_radar(channel) && channel->label.piece != PIECE_WHOLE);
        is_pair |= is_radar(channel) && channel->label.is_phase;
    }
    memset(contents, 0, sizeof *contents);
    const enum form form =
        parameters->form == FORM_UNKNOWN ? form_by_names(scene) : parameters->form;
    if (form == FORM_COMPLEX && !has_complex)
        return fail(scene->name, "its samples are not complex; name them, as in --bands i,q");
    if (form == FORM_INTERFEROGRAM || form == FORM_PHASE ? find_formed(contents, scene, form)
        : has_elements                        ? find_covariance(contents, scene, parameters)
        : has_complex && parameters->temporal ? find_intensities(contents, scene, parameters)
        : has_complex                         ? find_complex(contents, scene, parameters)
        : is_pair                             ? find_detected_pair(contents, scene, parameters)
                                              : find_detected(contents, scene, parameters))
        return -1;
    if (scene->has_coherence_file && !contents->given_coherence)
        return fail(scene->name, "--coherence goes with an interferogram, a phase or --phase; "
                                 "leave it out, or give --input");
    if (parameters->temporal && contents->channels > 1)
        return fail(scene->name, "--temporal takes amplitudes, intensities, dB and SLCs, but no "
                                 "phases or matrices; leave it out");
    if (scene->has_cross_file && !parameters->temporal &&
        (contents->forms[0] != FORM_COMPLEX || contents->channels == 1 || contents->is_pair))
        return fail(scene->name, "only complex images make a matrix with --cross; add --temporal "
                                 "for a time series, or filter each alone");
    add_masks_and_copies(contents, scene);
    return 0;
}

const struct nlsar_channel *nlsar_layer_band(const struct nlsar_contents *contents, int layer,
                                             int plane)
{
    const struct nlsar_part *part = contents->parts;
    while (part->layer != layer || part->plane != plane || part->action != ACTION_SET)
        part++;
    return part->channel;
}

int nlsar_first_layer(const struct nlsar_contents *contents, int source)
{
    int layer = 0;
    while (layer < contents->layer_count && nlsar_layer_band(contents, layer, 0)->source < source)
        layer++;
    return layer;
}

void nlsar_contents_copy_layer(struct nlsar_contents *contents, int layer)
{
    for (struct nlsar_part *part = contents->parts; part < contents->parts + contents->part_count;
         part++)
        if (part->layer == layer && part->action != ACTION_COPY) {
            part->action = ACTION_COPY;
            part->layer = 0;
        } else if (part->layer > layer) {
            part->layer--;
        }
    contents->layer_count--;
    memmove(contents->forms + layer, contents->forms + layer + 1,
            (size_t)(contents->layer_count - layer) * sizeof *contents->forms);
}

const char *nlsar_contents_kind(const struct nlsar_contents *contents)
{
    static const char *const singles[] = { [FORM_AMPLITUDE] = "amplitude",
                                           [FORM_INTENSITY] = "intensity",
                                           [FORM_DB] = "db",
                                           [FORM_INTERFEROGRAM] = "interferogram",
                                           [FORM_PHASE] = "phase",
                                           [FORM_COMPLEX] = "slc" };
    static const char *const matrices[2][2] = { { "c2", "c3" }, { "t2", "t3" } };
    if (contents->channels == 1 || contents->is_formed)
        return singles[contents->forms[0]];
    return contents->is_pair ? "insar" : matrices[contents->basis == 't'][contents->channels - 2];
}

double nlsar_part_nodata(const struct nlsar_contents *contents, const struct nlsar_part *part)
{
    const struct nlsar_channel *channel = part->channel;
    if (part->action == ACTION_MASK)
        return 0;
    const bool may_be_zero = contents->forms[0] >= FORM_COVARIANCE || channel->label.is_phase;
    return channel->has_nodata && !(channel->nodata == 0 && may_be_zero) ? channel->nodata : NAN;
}
