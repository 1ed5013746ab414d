/* contents.c: what a scene's bands amount to. Where their names leave a doubt, it asks. */
#include "contents.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

#define FOR_BANDS(band, scene)                                                                     \
    for (const struct band *(band) = (scene)->bands;                                               \
         (band) < (scene)->bands + (scene)->band_count; (band)++)

static bool is_complex(const struct scene *scene, const struct band *band)
{
    return sample_info[scene->sources[band->source].page.type].is_complex;
}

static bool is_radar(const struct band *band)
{
    return !band->is_mask && !band->label.is_ancillary;
}

static struct part *add_part(struct contents *contents, const struct scene *scene,
                             const struct band *band, enum action action, int plane)
{
    struct part *part = &contents->parts[contents->part_count++];
    *part = (struct part){ .band = band,
                           .number = band->index * (is_complex(scene, band) ? 2 : 1),
                           .plane = plane,
                           .action = action,
                           .weight = 1 };
    return part;
}

static enum form form_of(const struct scene *scene, const struct band *band,
                         const struct request *request)
{
    if (request->form == FORM_UNKNOWN && band->label.form == FORM_UNKNOWN)
        fail(scene->name,
             "nothing says what band %d holds; give --input amplitude, intensity or db, or "
             "name complex or covariance bands with --bands",
             band->index + 1);
    return request->form == FORM_UNKNOWN ? band->label.form : request->form;
}

static int find_detected(struct contents *contents, const struct scene *scene,
                         const struct request *request)
{
    contents->channels = 1;
    contents->keeps_layout = true;
    FOR_BANDS (band, scene) {
        if (!is_radar(band))
            continue;
        if ((contents->forms[contents->layer_count] = form_of(scene, band, request)) ==
            FORM_UNKNOWN)
            return -1;
        add_part(contents, scene, band, ACTION_SET, 0)->layer = contents->layer_count++;
    }
    return contents->layer_count
               ? 0
               : fail(scene->name, "no band is named as radar data; name them with --bands");
}

static int find_detected_pair(struct contents *contents, const struct scene *scene,
                              const struct request *request)
{
    const struct band *images[2] = { 0 }, *phase = NULL;
    int image_count = 0, phase_count = 0;
    FOR_BANDS (band, scene) {
        if (is_radar(band) && band->label.is_phase) {
            phase = band;
            phase_count++;
        } else if (is_radar(band)) {
            images[image_count++ % 2] = band;
        }
    }
    if (image_count != 2 || phase_count != 1)
        return fail(scene->name,
                    "a pair that is not complex needs two images and one phase; give --pair "
                    "and --phase with a band each, or --bands amplitude,amplitude,phase");
    for (int i = 0; i < 2; i++) {
        if ((contents->forms[i] = form_of(scene, images[i], request)) == FORM_UNKNOWN)
            return -1;
        add_part(contents, scene, images[i], ACTION_SET, i);
    }
    add_part(contents, scene, phase, ACTION_SET, 2);
    contents->layer_count = 1;
    contents->channels = 2;
    contents->is_pair = true;
    if (contents->forms[0] != contents->forms[1])
        return fail(scene->name,
                    "the two images are in different units; convert one, or give --input");
    return 0;
}

/* Counts the real and imaginary parts of each antenna, and returns how many antennas there are;
 * or 0 if one is incomplete or repeated. */
static int count_antennas(const struct scene *scene, int counts[ANTENNAS][2])
{
    FOR_BANDS (band, scene) {
        const bool is_whole = is_complex(scene, band);
        if (!is_radar(band))
            continue;
        if (!is_whole && band->label.piece == PIECE_WHOLE && band->label.form == FORM_UNKNOWN &&
            !band->label.is_phase)
            return 0;
        counts[band->label.antenna][0] += is_whole || band->label.piece == PIECE_REAL;
        counts[band->label.antenna][1] += is_whole || band->label.piece == PIECE_IMAGINARY;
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
static void add_antenna(struct contents *contents, const struct scene *scene, enum antenna antenna,
                        int channel, double weight, enum action action)
{
    FOR_BANDS (band, scene)
        for (int i = 0; i < 2 && is_radar(band) && band->label.antenna == antenna; i++)
            if (is_complex(scene, band) ||
                band->label.piece == (i ? PIECE_IMAGINARY : PIECE_REAL)) {
                struct part *part = add_part(contents, scene, band, action, 2 * channel + i);
                part->number += is_complex(scene, band) ? i : 0;
                part->weight = weight;
            }
}

static int find_complex(struct contents *contents, const struct scene *scene,
                        const struct request *request)
{
    if (request->form != FORM_UNKNOWN || request->phase)
        return fail(scene->name, "its samples are complex; leave out --input and --phase");
    int counts[ANTENNAS][2] = { 0 };
    const int total = count_antennas(scene, counts),
              passes = counts[FIRST_PASS][0] + counts[SECOND_PASS][0];
    if (scene->has_two_files && (total != 2 || passes != 2))
        return fail(scene->name,
                    "each image of a pair must hold one complex band, or its i and q; choose "
                    "them with --bands, naming the rest \"other\"");
    if (total == 0 || (total > 1 && (counts[ANTENNA_UNKNOWN][0] || (passes && passes != total))) ||
        (total > 2 && !(counts[HH][0] && counts[VV][0])))
        return fail(scene->name,
                    "nothing says which complex band is which; name them, as in --bands "
                    "HH,HV,VH,VV or --bands i_VV,q_VV");
    *contents = (struct contents){ .layer_count = 1,
                                   .channels = MIN(total, MOST_CHANNELS),
                                   .forms = { FORM_COMPLEX },
                                   .is_pair = passes == 2,
                                   .basis = total > 1 && !passes ? 'c' : 0 };
    for (int antenna = 0, channel = 0; antenna < ANTENNAS; antenna++) {
        if (!counts[antenna][0])
            continue;
        if (total > 2 && antenna >= HV)
            add_antenna(contents, scene, antenna, 1, total == 4 ? M_SQRT1_2 : M_SQRT2,
                        total == 4 && antenna == VH ? ACTION_ADD : ACTION_SET);
        else
            add_antenna(contents, scene, antenna, total > 2 ? 2 * channel++ : channel++, 1,
                        ACTION_SET);
    }
    return 0;
}

/* Returns a bit for each plane that the band gives. */
static unsigned add_element(struct contents *contents, const struct scene *scene,
                            const struct band *band)
{
    const struct label *label = &band->label;
    const bool is_diagonal = label->row == label->column;
    const int plane =
        is_diagonal ? label->row : contents->channels + 2 * (label->row + label->column - 1);
    if (is_complex(scene, band)) {
        add_part(contents, scene, band, ACTION_SET, plane);
        add_part(contents, scene, band, is_diagonal ? ACTION_COPY : ACTION_SET,
                 is_diagonal ? 0 : plane + 1)
            ->number++;
        return (is_diagonal ? 1U : 3U) << plane;
    }
    if (is_diagonal ? label->piece == PIECE_IMAGINARY : label->piece == PIECE_WHOLE)
        return 0;
    return 1U << add_part(contents, scene, band, ACTION_SET,
                          plane + (label->piece == PIECE_IMAGINARY))
                     ->plane;
}

static int find_covariance(struct contents *contents, const struct scene *scene,
                           const struct request *request)
{
    if (request->form != FORM_UNKNOWN && request->form != FORM_COVARIANCE)
        return fail(scene->name, "its bands are elements of a matrix; leave out --input");
    *contents = (struct contents){
        .layer_count = 1, .channels = 2, .forms = { FORM_COVARIANCE }, .keeps_layout = true
    };
    FOR_BANDS (band, scene)
        if (is_radar(band) && band->label.basis) {
            contents->channels = MAX(contents->channels, band->label.column + 1);
            contents->basis = band->label.basis;
        }
    unsigned planes = 0;
    bool is_clear = !scene->has_two_files;
    FOR_BANDS (band, scene) {
        if (!is_radar(band))
            continue;
        const unsigned added = band->label.basis && band->label.basis == contents->basis
                                   ? add_element(contents, scene, band)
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

static void add_masks_and_copies(struct contents *contents, const struct scene *scene)
{
    FOR_BANDS (band, scene) {
        if (band->is_mask)
            add_part(contents, scene, band, ACTION_MASK, 0)->layer = EVERY_LAYER;
        for (int i = 0; contents->keeps_layout && !is_radar(band) && band->source == 0 &&
                        i <= is_complex(scene, band);
             i++)
            add_part(contents, scene, band, ACTION_COPY, 0)->number += i;
        if (is_radar(band) && band->has_nodata && !contents->has_nodata) {
            contents->has_nodata = true;
            contents->nodata = band->nodata;
        }
    }
    contents->zero_means_nodata =
        contents->has_nodata && contents->nodata == 0 && contents->forms[0] >= FORM_COVARIANCE;
}

int contents_find(struct contents *contents, const struct scene *scene,
                  const struct request *request)
{
    bool has_elements = request->form == FORM_COVARIANCE, has_complex = false,
         is_pair = scene->has_two_files;
    FOR_BANDS (band, scene) {
        has_elements |= is_radar(band) && band->label.row != band->label.column;
        has_complex |=
            is_complex(scene, band) || (is_radar(band) && band->label.piece != PIECE_WHOLE);
        is_pair |= is_radar(band) && band->label.is_phase;
    }
    memset(contents, 0, sizeof *contents);
    if (has_elements  ? find_covariance(contents, scene, request)
        : has_complex ? find_complex(contents, scene, request)
        : is_pair     ? find_detected_pair(contents, scene, request)
                      : find_detected(contents, scene, request))
        return -1;
    add_masks_and_copies(contents, scene);
    return 0;
}

const char *contents_kind(const struct contents *contents)
{
    static const char *const singles[] = { [FORM_AMPLITUDE] = "amplitude",
                                           [FORM_INTENSITY] = "intensity",
                                           [FORM_DB] = "db",
                                           [FORM_COMPLEX] = "slc" };
    static const char *const matrices[2][2] = { { "c2", "c3" }, { "t2", "t3" } };
    if (contents->channels == 1)
        return singles[contents->forms[0]];
    return contents->is_pair ? "insar" : matrices[contents->basis == 't'][contents->channels - 2];
}

double part_nodata(const struct contents *contents, const struct part *part)
{
    const struct band *band = part->band;
    if (part->action == ACTION_MASK)
        return 0;
    const bool may_be_zero = contents->forms[0] >= FORM_COVARIANCE || band->label.is_phase;
    return band->has_nodata && !(band->nodata == 0 && may_be_zero) ? band->nodata : NAN;
}
