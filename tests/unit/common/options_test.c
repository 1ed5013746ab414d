/* options_test.c: what an option table accepts, refuses and prints. */
#include "base/util.h"
#include "cli/options.h"
#include "tests/unit/scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct settings {
    bool flag;
    int step, axis;
    double strength, sigma;
    struct real_list gains;
    size_t memory;
    const char *model;
} settings;

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec table[] = {
    { "flag", 'f', OPTION_FLAG, FIELD(flag), .help = "a flag" },
    { "step", 's', OPTION_INT, FIELD(step), "N", 1, 8, "3", .help = "pixels between patches" },
    { "axis", 0, OPTION_CHOICE, FIELD(axis), "z|time", .help = "an axis" },
    { "strength", 0, OPTION_REAL, FIELD(strength), "F", 0, 10, .help = "a factor" },
    { "sigma", 0, OPTION_REAL_OR_AUTO, FIELD(sigma), "S|auto", 0, INFINITY, "auto",
      .help = "noise" },
    { "gain", 0, OPTION_REALS, FIELD(gains), "G", 0.5, 100, .help = "one for each channel" },
    { "memory", 0, OPTION_SIZE, FIELD(memory), "SIZE", 1024, INFINITY, .help = "a budget" },
    { "model", 0, OPTION_TEXT, FIELD(model), "FILE", .help = "a file" },
    { 0 },
};

static const struct option_group groups[] = { { "Test", table, &settings }, { 0 } };

static char *words[16];

static int parse(const char *command_line)
{
    static char text[512];
    snprintf(text, sizeof text, "tool %s", command_line);
    int count = 0;
    for (char *rest = text; rest;)
        words[count++] = strsep(&rest, " ");
    words[count] = NULL;
    settings = (struct settings){ .strength = -1 };
    return options_parse(groups, count, words);
}

static void defaults_apply_and_do_not_count_as_given(void **state)
{
    (void)state;
    assert_int_equal(parse("input"), 1);
    assert_int_equal(settings.step, 3);
    assert_true(isnan(settings.sigma) && settings.strength == -1);
    assert_false(option_given(&settings.step) || option_given(&settings.flag));
    assert_int_equal(parse("-fs3"), 2);
    assert_true(option_given(&settings.step) && option_given(&settings.flag) && settings.flag);
}

static void each_kind_fills_its_field(void **state)
{
    (void)state;
    assert_true(parse("--step 08 --axis=time --strength 1e-1 --sigma 0 --gain 0.5,100 --model -x") >
                0);
    assert_int_equal(settings.step, 8);
    assert_int_equal(settings.axis, 1);
    assert_true(settings.strength == 0.1 && settings.sigma == 0);
    assert_int_equal(settings.gains.count, 2);
    assert_true(settings.gains.values[0] == 0.5 && settings.gains.values[1] == 100);
    assert_string_equal(settings.model, "-x");
}

static void sizes_take_their_usual_spellings(void **state)
{
    (void)state;
    static const char *const spellings[] = { "--memory 1.5G",     "--memory 1536m",
                                             "--memory 1.5GiB",   "--memory 1536MB",
                                             "--memory 1572864k", "--memory 1610612736" };
    for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
        assert_int_equal(parse(spellings[i]), 3);
        assert_int_equal(settings.memory, 1536 << 20);
    }
}

static void operands_may_stand_anywhere(void **state)
{
    (void)state;
    const int first = parse("a -f - -- -s");
    assert_int_equal(first, 3);
    assert_string_equal(words[first], "a");
    assert_string_equal(words[first + 1], "-");
    assert_string_equal(words[first + 2], "-s");
}

static void wrong_usage_is_refused(void **state)
{
    (void)state;
    static const char *const wrong[] = {
        "--step 0",
        "--step 9",
        "--step 2.5",
        "--step 4294967297",
        "--step=",
        "--step",
        "--strength 1,5",
        "--strength nan",
        "--strength auto",
        "--sigma inf",
        "--sigma -1",
        "--sigma 1e999",
        "--axis t",
        "--axis z|time",
        "--axis=",
        "--gain 1,",
        "--gain 1,,2",
        "--gain 1,0.1",
        "--gain 1;2",
        "--memory 1",
        "--memory G",
        "--memory 1Gx",
        "--memory 1Gi",
        "--memory 1e30T",
        "--model=",
        "--flag=1",
        "--st 1",
        "--nothing",
        "-x",
    };
    for (size_t i = 0; i < ARRAY_LEN(wrong); i++)
        if (parse(wrong[i]) != -1)
            fail_msg("accepted %s", wrong[i]);
}

static void a_list_has_a_longest_length(void **state)
{
    (void)state;
    char line[256] = "--gain 1", *end = strchr(line, '\0');
    for (int i = 1; i < MOST_REALS; i++)
        end = stpcpy(end, ",1");
    assert_int_equal(parse(line), 3);
    assert_int_equal(settings.gains.count, MOST_REALS);
    stpcpy(end, ",1");
    assert_int_equal(parse(line), -1);
}

static void assert_prints(void (*print)(FILE *, const struct option_group *), const char *part)
{
    char text[2048] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    print(stream, groups);
    fclose(stream);
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

static void help_and_history_come_from_the_table(void **state)
{
    (void)state;
    assert_true(parse("--axis z -f") > 0);
    assert_prints(options_print_values, " --flag --step 3 --axis z --sigma auto");
    assert_prints(options_print_help,
                  "  -s, --step N                pixels between patches; 1 to 8; default: 3\n");
    assert_prints(options_print_help, "a budget; 1K or more\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_apply_and_do_not_count_as_given),
        cmocka_unit_test(each_kind_fills_its_field),
        cmocka_unit_test(sizes_take_their_usual_spellings),
        cmocka_unit_test(operands_may_stand_anywhere),
        cmocka_unit_test(wrong_usage_is_refused),
        cmocka_unit_test(a_list_has_a_longest_length),
        cmocka_unit_test(help_and_history_come_from_the_table),
    };
    return cmocka_run_group_tests_name("options", tests, NULL, NULL);
}
