/* interferogram.cl: the matrices of a product that has a phase instead of two complex images.
 *
 * Two detected images give the diagonal. An interferogram z gives p (1, 1, z / |z|), where
 * p = sqrt|z| trusts a bright pixel more without letting it rule; a phase alone has p = 1.
 * A coherence that comes with those scales the second channel, so that the matrix keeps its rank
 * of one. */
#include "matrix.cl"

#if CHANNELS == 2
#define LEAST_COHERENCE 0.01f /* so that no phase is lost; also taken where there is none */
#define LEAST_MAGNITUDE 1e-6f /* for the same reason */
#define LEAST_GAIN 0.5f       /* keeps the noise of a low coherence from looking like edges */

INLINE floats length_of(floats re, floats im)
{
    return sqrt(re * re + im * im);
}

INLINE struct matrix matrix_of_phase(const floats *values, const floats *intensities,
                                     struct coding coding)
{
    const floats given = values[COHERENCE_PLANE];
    floats coherence = 1, power = 1, re, im;
    if (coding.given_coherence)
        coherence = given > LEAST_COHERENCE ? LESSER(given, (floats)1) : (floats)LEAST_COHERENCE;
    if (coding.form == FORM_INTERFEROGRAM) {
        power = length_of(values[0], values[1]);
        re = quotient(values[0], power + FLT_MIN);
        im = quotient(values[1], power + FLT_MIN);
        if (coding.given_coherence == COHERENCE_OF_LOOKS)
            power = quotient(power, coherence);
        power = sqrt(power);
    } else {
        re = cos(values[PHASE_PLANE]);
        im = sin(values[PHASE_PLANE]);
    }
    if (coding.form < FORM_COVARIANCE) {
        const floats length = sqrt(intensities[0] * intensities[1]) * coherence;
        return (struct matrix){ { intensities[0], intensities[1], length * re, length * im } };
    }
    const floats gain =
        coding.given_coherence == COHERENCE_OF_WINDOW ? sqrt(LEAST_GAIN + coherence) : coherence;
    return (struct matrix){ { power, power * gain * gain, power * gain * re, power * gain * im } };
}

/* The planes of layout.h, from the mean `m`. An interferogram keeps the magnitude of `own`, and
 * a coherence that was estimated in a window stays as it is. */
INLINE struct matrix values_of_pair(struct matrix m, struct matrix own, struct coding coding)
{
    const floats length = length_of(m.at[2], m.at[3]), phase = atan2(m.at[3], m.at[2]);
    floats coherence = quotient(length, sqrt(m.at[0] * m.at[1] + FLT_MIN));
    floats size = own.at[0] * own.at[0];
    const bool is_formed = coding.form == FORM_INTERFEROGRAM || coding.form == FORM_PHASE;
    if (is_formed && coding.given_coherence == COHERENCE_OF_LOOKS) {
        coherence = quotient(length, m.at[0] + FLT_MIN);
        size = own.at[0] * sqrt(own.at[0] * own.at[1]);
    } else if (is_formed && coding.given_coherence) {
        coherence = quotient(own.at[1], own.at[0] + FLT_MIN) - LEAST_GAIN;
    } else if (coding.given_coherence == COHERENCE_OF_WINDOW) {
        coherence =
            quotient(length_of(own.at[2], own.at[3]), sqrt(own.at[0] * own.at[1] + FLT_MIN));
    }
    const floats factor = quotient(GREATER(size, (floats)LEAST_MAGNITUDE), length + 1e-30f);
    return (struct matrix){
        { is_formed ? m.at[2] * factor : coding.halves[0] * m.at[0] + coding.halves[1] * m.at[1],
          m.at[3] * factor, phase < coding.lowest_phase ? phase + 2 * M_PI_F : phase,
          GREATER(LESSER(coherence, (floats)1), (floats)0) }
    };
}
#endif
