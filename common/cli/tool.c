/* tool.c: the options that every tool has, and the steps from main() to the batch loop. */
#include "tool.h"

#include "base/version.h"
#include "batch.h"
#include "opencl/device_choice.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct questions {
    bool list_devices, help, version;
};

static bool parse_device(const char *text, void *field)
{
    *(const char **)field = text;
    return device_choice_is_valid(text);
}

static bool parse_shard(const char *text, void *field)
{
    char *slash, *end;
    const unsigned long index = strtoul(text, &slash, 10);
    if (!isdigit((unsigned char)*text) || *slash != '/')
        return false;
    const unsigned long count = strtoul(slash + 1, &end, 10);
    *(struct shard *)field = (struct shard){ (unsigned)index, (unsigned)count };
    return !*end && index < count && count <= INT_MAX;
}

const char *preset_name(enum preset preset)
{
    static const char *const names[] = { "fast", "default", "best", "paper" };
    return names[preset];
}

#define BATCH(field) offsetof(struct batch, field)

static const struct option_spec file_options[] = {
    { "output", 'o', OPTION_TEXT, BATCH(output_file), "FILE",
      .help = "write the one output to FILE" },
    { "output-dir", 'O', OPTION_TEXT, BATCH(output_folder), "DIR",
      .help = "write one output for each input under DIR, mirroring folders" },
    { "files-from", 0, OPTION_TEXT, BATCH(list), "LIST",
      .help = "take inputs from LIST, one a line; - is standard input" },
    { "null", '0', OPTION_FLAG, BATCH(list_has_nuls), .help = "names in LIST end in NUL bytes" },
    { "force", 'f', OPTION_FLAG, BATCH(force), .help = "overwrite existing outputs" },
    { "skip-existing", 0, OPTION_FLAG, BATCH(skip_existing),
      .help = "skip the inputs whose output exists" },
    { "shard", 0, OPTION_CUSTOM, BATCH(shard), "I/N", .preset = "0/1", .parse = parse_shard,
      .valid = "I/N with I from 0 to N - 1",
      .help = "take share I, counting from 0, of N shares of the inputs" },
    { 0 },
};

static const struct option_spec series_options[] = {
    { "series", 0, OPTION_FLAG, BATCH(series),
      .help = "take each folder's files, or those named together, as one stack" },
    { 0 },
};

static const struct option_spec run_options[] = {
    { "preset", 0, OPTION_CHOICE, BATCH(preset), "fast|default|best|paper", .preset = "default",
      .help = "speed against quality; paper is the published algorithm" },
    { "device", 0, OPTION_CUSTOM, BATCH(device_choice), "auto|cpu|gpu|fpga|all|P:D[,P:D...]",
      .preset = "auto", .parse = parse_device, .valid = DEVICE_CHOICES,
      .help = "the OpenCL devices, also set by CLPIX_DEVICE" },
    { "memory", 0, OPTION_SIZE, BATCH(total_memory), "SIZE", .min = 1 << 20, .max = INFINITY,
      .preset = "1G", .help = "budget for buffers on the host" },
    { "stats", 0, OPTION_FLAG, BATCH(stats),
      .help = "print a line of JSON for each input on standard error" },
    { "quiet", 'q', OPTION_FLAG, BATCH(quiet), .help = "show no warnings and no progress bar" },
    { "verbose", 'v', OPTION_FLAG, BATCH(verbose), .help = "say what is being done" },
    { 0 },
};

static const struct option_spec fpga_options[] = {
    { "fpga-binary", 0, OPTION_TEXT, BATCH(fpga_binary), "FILE",
      .help = "load the streaming design from FILE, which was built offline" },
    { "fpga-sources", 0, OPTION_TEXT, BATCH(fpga_sources), "DIR",
      .help = "write the streaming designs' sources into DIR, and stop" },
    { 0 },
};

static const struct option_spec question_options[] = {
    { "list-devices", 0, OPTION_FLAG, offsetof(struct questions, list_devices),
      .help = "list the OpenCL devices" },
    { "help", 'h', OPTION_FLAG, offsetof(struct questions, help), .help = "print this help" },
    { "version", 0, OPTION_FLAG, offsetof(struct questions, version), .help = "print the version" },
    { 0 },
};

static void print_help(const struct tool *tool, const struct option_group *groups)
{
    printf("Usage: %s [options] [INPUT...] [-o FILE | -O DIR]\n%s\n", tool->name, tool->summary);
    options_print_help(stdout, groups);
    printf("\nWith no INPUT, or -, standard input is read. See %s(1) and clpix(7).\n", tool->name);
}

static int take_device_from_environment(struct batch *batch)
{
    const char *choice = getenv("CLPIX_DEVICE");
    if (option_given(&batch->device_choice) || !choice || !*choice ||
        parse_device(choice, &batch->device_choice))
        return 0;
    return fail(NULL, "CLPIX_DEVICE: \"%s\" is not valid; give " DEVICE_CHOICES, choice);
}

static int prepare(struct batch *batch)
{
    const struct tool *tool = batch->tool;
    if (batch->output_file && batch->output_folder)
        return fail(NULL, "-o and -O exclude each other; give one");
    if (batch->force && batch->skip_existing)
        return fail(NULL, "-f and --skip-existing exclude each other; give one");
    if (batch->list_has_nuls && !batch->list)
        return fail(NULL, "-0 describes a list; give it with --files-from");
    if (take_device_from_environment(batch) != 0 || (tool->prepare && tool->prepare(batch) != 0))
        return -1;
    if (batch->destination == TO_NOWHERE && (batch->output_file || batch->output_folder))
        return fail(NULL, "these options write no output file; leave out %s",
                    batch->output_file ? "-o" : "-O");
    return tool->files->check ? tool->files->check(batch) : 0;
}

static int write_text(const char *path, const char *text)
{
    struct output *output =
        folders_make(path) == 0 ? output_open(path, OUTPUT_REPLACE, NULL) : NULL;
    if (!output)
        return -1;
    const int status =
        file_append(&output->file, text, strlen(text)) == 0 ? output_commit(&output, 1) : -1;
    output_close(output);
    return status;
}

static int write_designs(const struct tool *tool, const char *folder)
{
    struct design designs[MOST_DESIGNS];
    const size_t count = tool->list_designs(designs);
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        char *path = allocate_text("%s/%s.cl", folder, designs[i].name);
        char *source = path ? design_source(&designs[i]) : NULL;
        status = source ? write_text(path, source) : -1;
        free(source);
        free(path);
    }
    return status;
}

static int run(const struct tool *tool, int argc, char **argv)
{
    struct batch batch = { .tool = tool };
    struct questions asked = { 0 };
    struct option_group groups[MOST_TOOL_GROUPS + 7] = { 0 }, *group = groups;
    for (const struct option_group *own = tool->groups; own->table; own++)
        *group++ = *own;
    *group++ = (struct option_group){ "Files", file_options, &batch };
    if (tool->takes_series)
        *group++ = (struct option_group){ "Series", series_options, &batch };
    if (tool->files->options.table)
        *group++ = tool->files->options;
    *group++ = (struct option_group){ "Running", run_options, &batch };
    if (tool->list_designs)
        *group++ = (struct option_group){ "FPGA", fpga_options, &batch };
    *group = (struct option_group){ "Information", question_options, &asked };

    const int first_operand = options_parse(groups, argc, argv);
    if (first_operand < 0)
        return EXIT_USAGE;
    launch_want_times(batch.stats || batch.verbose);
    if (batch.quiet || batch.verbose)
        report_setup(tool->name, batch.quiet ? VERBOSITY_QUIET : VERBOSITY_VERBOSE);
    if (asked.help) {
        print_help(tool, groups);
        return EXIT_SUCCESS;
    }
    if (asked.version) {
        printf("%s (clpix) " CLPIX_VERSION "\n", tool->name);
        return EXIT_SUCCESS;
    }
    if (asked.list_devices)
        return device_list() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    if (batch.fpga_sources && tool->list_designs)
        return write_designs(tool, batch.fpga_sources) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    if (prepare(&batch) != 0)
        return EXIT_USAGE;
    if (staging_watch_signals() != 0)
        return EXIT_FAILURE;
    writeback_start();
    return batch_run(&batch, argv + first_operand, argc - first_operand);
}

/* An output that took the number of a closed standard stream would receive our messages. Reading
 * or writing the stand-in fails, as it would on the closed stream. */
static void reserve_standard_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_PATH);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int tool_main(const struct tool *tool, int argc, char **argv)
{
    reserve_standard_streams();
    report_setup(tool->name, VERBOSITY_NORMAL);
    const int status = run(tool, argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fail("standard output", "cannot write; it is closed or its disk is full");
    return EXIT_FAILURE;
}
