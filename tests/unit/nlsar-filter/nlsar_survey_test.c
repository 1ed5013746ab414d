/* nlsar_survey_test.c: what nlsar-filter learns before it filters: channel names, and speckle. */
#include "base/util.h"
#include "nlsar-filter/survey/blocks.h"
#include "tests/unit/radar.h"
#include "tests/unit/scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct nlsar_label label_of(const char *name)
{
    return nlsar_label_parse(name, strlen(name));
}

static void names_give_units_only_where_they_are_plain(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        enum form form;
    } names[] = { { "Sigma0_VV_db", FORM_DB },
                  { "Sigma0_VH", FORM_INTENSITY },
                  { "gamma0 (amplitude)", FORM_AMPLITUDE },
                  { "dB amplitude", FORM_DB },
                  { "T22", FORM_INTENSITY },
                  { "VV", FORM_UNKNOWN },
                  { "dbx_ramp", FORM_UNKNOWN },
                  { "", FORM_UNKNOWN } };
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        if (label_of(names[i].name).form != names[i].form)
            fail_msg("\"%s\" is misread", names[i].name);
}

static void names_give_parts_antennas_and_elements(void **state)
{
    (void)state;
    struct nlsar_label label = label_of("q_IW1_VH");
    assert_true(label.piece == PIECE_IMAGINARY && label.antenna == VH && !label.basis);
    label = label_of("i_VV_slv1_12Jan2020");
    assert_true(label.piece == PIECE_REAL && label.antenna == SECOND_PASS);
    label = label_of("T23_imag.bin");
    assert_true(label.basis == 't' && label.row == 1 && label.column == 2 &&
                label.piece == PIECE_IMAGINARY);
    assert_true(label_of("localIncidenceAngle").is_ancillary);
    assert_false(label_of("Amplitude_HH").is_ancillary);
}

enum { SIDE = 8 * BLOCK_SIDE, BLOCKS = 8 * 8 };

/* All but the first three rows of blocks are striped. */
static struct nlsar_statistics survey_textured(int seed, int looks, int blur)
{
    struct radar_sample *samples =
        radar_draw(&(struct radar_scene){ 0, 0, SIDE, SIDE, seed, looks, .blur = blur });
    float *intensities = test_malloc(sizeof *intensities * SIDE * SIDE);
    assert_non_null(samples);
    for (int at = 0; at < SIDE * SIDE; at++)
        intensities[at] = (float)(creal(samples[at].matrix[0][0]) *
                                  (at < 3 * BLOCK_SIDE * SIDE ? 1 : exp(sin(at % SIDE / 4.0))));
    struct nlsar_block blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = nlsar_block_measure(intensities + (i / 8 * SIDE + i % 8) * BLOCK_SIDE, 0, SIDE,
                                        BLOCK_SIDE, BLOCK_SIDE, 1);
    struct nlsar_statistics statistics;
    nlsar_blocks_speckle(&statistics, blocks, BLOCKS, false);
    test_free(intensities);
    free(samples);
    return statistics;
}

static void speckle_is_measured_where_the_scene_is_plain(void **state)
{
    (void)state;
    for (int seed = 0; seed < 6; seed++) {
        const int looks = 1 + seed % 2 * 4, blur = seed / 2 * 2;
        const struct nlsar_statistics found = survey_textured(seed, looks, blur);
        assert_in_range(found.area, 8 * BLOCK_SIDE * BLOCK_SIDE, 3 * BLOCK_SIDE * SIDE);
        assert_near(found.speckle.looks / looks, 1, 0.1);
        for (int axis = 0; axis < 2; axis++)
            assert_near(found.speckle.correlation[axis], pow(blur / (blur + 1.0), 2), 0.04);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_give_units_only_where_they_are_plain),
        cmocka_unit_test(names_give_parts_antennas_and_elements),
        cmocka_unit_test(speckle_is_measured_where_the_scene_is_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
