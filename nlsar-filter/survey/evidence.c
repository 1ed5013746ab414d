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
#define MOST_RATIO_RAISE 1.5

static bool is_strongly_correlated(const struct nlsar_speckle *speckle)
{
    const double *r = speckle->correlation;
    return fmin(r[0], r[1]) > 0.25 || fmax(r[0], r[1]) > 0.55;
}

void nlsar_weigh_spectrum(struct nlsar_statistics *statistics,
                          const struct nlsar_spectrum *spectrum)
{
    const struct nlsar_speckle fitted = spectrum->speckle;
    struct nlsar_speckle *speckle = &statistics->speckle;
    if (spectrum->area == 0)
        return;
    const bool was_measured = statistics->area > 0;
    if (!was_measured) {
        *speckle = (struct nlsar_speckle){ 1, { fitted.correlation[0], fitted.correlation[1] } };
        statistics->area = spectrum->area;
    }
    const double plain_looks = fmax(speckle->looks, 1);
    const bool agrees = fitted.looks < AGREEMENT * plain_looks;
    if (agrees && speckle->looks > 1 / AGREEMENT && was_measured)
        return;
    /* The blocks hold either texture, or speckle that the fit has missed, as after resampling. Any
     * two of these signs tell the latter. The last is deep fades, which only a look or two give. */
    const int signs =
        is_strongly_correlated(&fitted) + !spectrum->fits + statistics->has_gamma_skew +
        (spectrum->skew_looks < SKEW_BIAS * plain_looks) +
        (spectrum->skew_looks < fmin(fitted.looks, SKEW_BIAS * SKEW_MARGIN) / SKEW_BIAS);
    const bool is_missed = signs >= 2;
    if (is_missed && statistics->has_gamma_skew)
        return;
    const double most = is_missed && !agrees
                            ? fitted.looks
                            : fmin(spectrum->floor_looks, MOST_RAISE * fitted.looks);
    if (!is_missed) {
        *speckle = fitted;
        statistics->area = spectrum->area;
    }
    /* What is left of the texture shows as too little skew, or as a misfit. */
    const double least = fmax(speckle->looks, 1);
    double looks = least;
    if (spectrum->least_skew_looks > SKEW_MARGIN * least)
        looks = fmin(spectrum->skew_looks / SKEW_MARGIN, most);
    if (is_missed && !statistics->has_plain_blocks)
        looks = fmin(spectrum->skew_looks / SKEW_BIAS, most);
    if (!is_missed && !spectrum->fits)
        looks = most;
    statistics->is_unsure = looks > LEAST_RAISE * least;
    speckle->looks = statistics->is_unsure ? looks : least;
}

void nlsar_weigh_matrices(struct nlsar_statistics *statistics, struct nlsar_speckle of_matrices)
{
    if (of_matrices.looks == 0 || statistics->area == 0)
        return;
    if (statistics->is_unsure ||
        fabs(log(of_matrices.looks / fmax(statistics->speckle.looks, 1))) > log(AGREEMENT))
        statistics->speckle = of_matrices;
    statistics->is_unsure = false;
}

/* Change between the dates lowers the ratios' looks, and coherence raises them. */
void nlsar_weigh_ratios(struct nlsar_statistics *statistics, struct nlsar_speckle of_ratios)
{
    const double looks = statistics->speckle.looks;
    if (of_ratios.looks > looks / MOST_RAISE && of_ratios.looks < looks * MOST_RATIO_RAISE) {
        statistics->speckle = of_ratios;
        statistics->is_unsure = false;
    }
}
