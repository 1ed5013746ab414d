/* evidence.c: one model of speckle from several measurements, which texture affects differently.
 *
 * The contrast of the plainest blocks is exact on pure speckle of any spectrum, but counts texture
 * as speckle. The spectrum's highest frequencies are free of all but the finest texture, but say
 * little of strongly correlated speckle. The third moment of the logarithm is noisy, but texture
 * adds little to it, and that of the opposite sign. */
#include "evidence.h"

#include <math.h>

#define AGREEMENT 1.15  /* looks within this factor are the same, but for chance */
#define SKEW_BIAS 1.5   /* small cells of pure speckle overstate its looks by up to this factor */
#define SKEW_MARGIN 2   /* and those of real, plain ground by up to this */
#define LEAST_RAISE 1.3 /* that the skew can call for */
#define MOST_RAISE 2.5  /* of the spectrum's looks, for texture as fine as the speckle */
#define FEW_LOOKS 2     /* whose fades no texture imitates */
#define WEAK_LOOKS 6    /* fewer make speckle that outweighs any texture at high frequencies */
#define MANY_LOOKS 30   /* a scene as plain as their speckle has little texture to lose */
#define LEAST_OF_SPECKLE (-0.1) /* a lower correlation of neighbours is a pattern's */
#define TEXTURE_EXCESS 10 /* texture's variance over speckle's, under which the latter may hide */

static bool is_strongly_correlated(const struct nlsar_speckle *speckle)
{
    const double *r = speckle->correlation;
    return fmin(r[0], r[1]) > 0.25 || fmax(r[0], r[1]) > 0.55;
}

/* Blocks with more contrast than the fit hold either texture, or speckle that the fit has missed,
 * as after resampling. Any two signs tell the latter. */
static bool has_missed_speckle(const struct nlsar_statistics *statistics,
                               const struct nlsar_spectrum *spectrum, double plain_looks)
{
    const double *r = statistics->speckle.correlation;
    if (fmin(r[0], r[1]) < LEAST_OF_SPECKLE)
        return false;
    const bool has_their_skew = spectrum->skew_looks < SKEW_BIAS * plain_looks;
    const bool has_deep_fades =
        spectrum->skew_looks < fmin(spectrum->speckle.looks / SKEW_BIAS, FEW_LOOKS);
    return is_strongly_correlated(&spectrum->speckle) + !spectrum->fits +
               statistics->has_gamma_skew + has_their_skew + has_deep_fades >=
           2;
}

/* Strong texture reaches the highest frequencies, where correlated speckle is weak. */
static bool is_outweighed(const struct nlsar_speckle *fitted, double plain_looks)
{
    const double excess = fmin(fitted->correlation[0], fitted->correlation[1]) > 1.0 / 3
                              ? SKEW_MARGIN
                              : TEXTURE_EXCESS;
    return fitted->looks > fmax(excess * plain_looks, WEAK_LOOKS);
}

void nlsar_weigh_spectrum(struct nlsar_statistics *statistics,
                          const struct nlsar_spectrum *spectrum)
{
    const struct nlsar_speckle fitted = spectrum->speckle;
    struct nlsar_speckle *speckle = &statistics->speckle;
    if (spectrum->area == 0)
        return;
    if (statistics->area == 0) {
        *speckle = (struct nlsar_speckle){ 0, { fitted.correlation[0], fitted.correlation[1] } };
        statistics->area = spectrum->area;
    }
    const double plain_looks = fmax(speckle->looks, 1);
    const bool agrees = fitted.looks < AGREEMENT * plain_looks;
    const bool keeps_blocks = (agrees && AGREEMENT * speckle->looks > 1) ||
                              has_missed_speckle(statistics, spectrum, plain_looks);
    const bool is_smoothed = plain_looks > MANY_LOOKS && !spectrum->fits;
    /* Texture can have the law of speckle too. A fit that disagrees then leaves both in doubt. */
    const double between =
        spectrum->fits && plain_looks > FEW_LOOKS ? sqrt(fitted.looks * plain_looks) : 0;
    if (is_smoothed ||
        (keeps_blocks && statistics->has_gamma_skew && between < LEAST_RAISE * plain_looks))
        return;
    if (!keeps_blocks) {
        *speckle = fitted;
        statistics->area = spectrum->area;
    }
    /* What is left of the texture shows as too little skew, or as a misfit. */
    const double least = fmax(speckle->looks, 1);
    const double most = fmin(spectrum->floor_looks, MOST_RAISE * fitted.looks);
    const double margin = least > SKEW_BIAS * plain_looks ? SKEW_BIAS : SKEW_MARGIN;
    double looks = least;
    if (!keeps_blocks && !spectrum->fits)
        looks = most;
    else if (keeps_blocks && !agrees && !statistics->has_plain_blocks)
        looks = fmin(spectrum->skew_looks / SKEW_BIAS, most);
    else if (spectrum->least_skew_looks > margin * least)
        looks = fmin(spectrum->skew_looks / margin, most);
    looks = fmax(looks, between);
    speckle->looks = looks > LEAST_RAISE * least ? looks : least;
    statistics->is_unsure =
        speckle->looks > least || (keeps_blocks ? !statistics->has_plain_blocks && !spectrum->fits
                                                : is_outweighed(&fitted, plain_looks));
    statistics->most_looks = fmax(spectrum->skew_looks, speckle->looks);
}

void nlsar_weigh_matrices(struct nlsar_statistics *statistics, struct nlsar_speckle of_matrices)
{
    if (of_matrices.looks == 0 || statistics->area == 0)
        return;
    if (statistics->is_unsure ||
        fabs(log(of_matrices.looks / fmax(statistics->speckle.looks, 1))) > log(AGREEMENT))
        statistics->speckle = of_matrices;
    statistics->is_unsure = false;
    statistics->most_looks = 0;
}

bool nlsar_needs_ratios(const struct nlsar_statistics *statistics)
{
    return statistics->is_unsure || statistics->most_looks > SKEW_BIAS * statistics->speckle.looks;
}

/* Change between the dates lowers the ratios' looks, and coherence raises them. */
void nlsar_weigh_ratios(struct nlsar_statistics *statistics, struct nlsar_speckle of_ratios)
{
    const double least = statistics->speckle.looks / (statistics->is_unsure ? MOST_RAISE : 1);
    if (of_ratios.looks > least && of_ratios.looks < statistics->most_looks) {
        statistics->speckle = of_ratios;
        statistics->is_unsure = false;
    }
}
