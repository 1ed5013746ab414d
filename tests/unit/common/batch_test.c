/* batch_test.c: the batch loop, through a tool that copies x to x.copy as a codec would. */
#include "tests/unit/scratch.h"

#undef fail /* cmocka's */

#include "base/file.h"
#include "cli/stats.h"
#include "cli/tool.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_checking;

static int prepare(struct batch *batch)
{
    batch->destination = is_checking ? TO_NOWHERE : TO_INPUT_FOLDER;
    batch->output_flags = OUTPUT_SEQUENTIAL;
    batch->keeps_mode_and_time = true;
    batch->other_reads[0] = "model";
    return 0;
}

static int copy(struct task *task)
{
    if (!task->output)
        return puts(task->input) < 0;
    const struct output *output = task_open_output(task, task->output);
    if (!output)
        return -1;
    const int fd = open(task->input, O_RDONLY);
    const int status = file_copy(fd, task->name, output->file.fd, output->file.name);
    close(fd);
    if (!strstr(task->input, "bad"))
        return status;
    fail(task->name, "is bad");
    return fail(task->name, "is bad in a second thread too");
}

static enum selection select_originals(const char *path)
{
    return fnmatch("*.copy", path, 0) == 0 ? SELECT_IGNORE : SELECT_TAKE;
}

static char *name_copy(const char *input, const char *path)
{
    (void)input;
    return allocate_text("%s.copy", path);
}

/* Returns the exit status. Both standard streams go to the file "log". */
static int run(const char *command_line)
{
    static const struct option_spec options[] = { { "check", 't', OPTION_FLAG, .help = "" },
                                                  { 0 } };
    static const struct file_rules rules = { .select = select_originals, .name_output = name_copy };
    static const struct tool tool = { .name = "copy",
                                      .groups = { { "Copying", options, &is_checking } },
                                      .files = &rules,
                                      .prepare = prepare,
                                      .process = copy };
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        char text[256], *words[16] = { 0 };
        snprintf(text, sizeof text, "copy %s", command_line);
        int count = 0;
        for (char *rest = text; rest;)
            words[count++] = strsep(&rest, " ");
        const int log = creat("log", 0600);
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        exit(tool_main(&tool, count, words));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void make_tree(void)
{
    assert_int_equal(folders_make("in/sub/"), 0);
    scratch_write("in/a", "1");
    scratch_write("in/sub/b", "2");
}

static void outputs_go_beside_inputs_and_keep_their_mode(void **state)
{
    (void)state;
    make_tree();
    assert_int_equal(chmod("in/a", 0440), 0);
    assert_int_equal(run("in/a in/sub/b"), 0);
    assert_file_holds("in/a.copy", "1");
    assert_file_holds("in/sub/b.copy", "2");
    struct stat file;
    assert_int_equal(stat("in/a.copy", &file), 0);
    assert_int_equal(file.st_mode & ACCESSPERMS, 0440);
    assert_int_equal(run("in"), EXIT_USAGE);
}

static void a_failed_input_gives_one_line_and_no_file(void **state)
{
    (void)state;
    make_tree();
    scratch_write("in/bad", "3");
    assert_int_equal(run("in -O out"), EXIT_FAILURE);
    assert_file_holds("log", "copy: in/bad: is bad\n");
    assert_folder_holds("out", "a.copy sub ");
    assert_folder_holds("out/sub", "b.copy ");
}

static void a_walk_passes_over_loops_pipes_and_its_own_files(void **state)
{
    (void)state;
    make_tree();
    scratch_write("in/a.copy", "1");
    scratch_write("in/.clpix-0123abcd.part", "");
    assert_int_equal(symlink("..", "in/sub/up") || mkfifo("in/pipe", 0600), 0);
    assert_int_equal(run("-t in/"), 0);
    assert_file_holds("log", "copy: in/pipe: skipped: not a regular file\nin/a\nin/sub/b\n");
    assert_int_equal(run("-t in -O out"), EXIT_USAGE);
}

static void a_broken_link_in_a_walk_fails_the_run(void **state)
{
    (void)state;
    make_tree();
    assert_int_equal(symlink("gone", "in/link"), 0);
    assert_int_equal(run("in -O out"), EXIT_FAILURE);
    assert_folder_holds("out", "a.copy sub ");
}

static void no_file_that_the_run_reads_is_overwritten(void **state)
{
    (void)state;
    scratch_write("a", "1");
    scratch_write("a.copy", "2");
    scratch_write("model", "3");
    scratch_write("list", "a\n");
    assert_int_equal(run("-f a a.copy"), EXIT_FAILURE);
    assert_int_equal(run("-f a -o model"), EXIT_FAILURE);
    assert_int_equal(run("-f --files-from list -o list"), EXIT_FAILURE);
    assert_file_holds("a.copy", "2");
    assert_file_holds("model", "3");
    assert_file_holds("list", "a\n");
}

/* 0xcbf43926, or 3421780262, is the CRC-32 of "123456789". */
static void the_shard_is_the_crc_of_the_relative_path(void **state)
{
    (void)state;
    assert_int_equal(folders_make("in/"), 0);
    scratch_write("in/123456789", "");
    assert_int_equal(run("-t in --shard 262/1000"), 0);
    assert_file_holds("log", "in/123456789\n");
    assert_int_equal(run("-t ./in/123456789 --shard 262/1000"), 0);
    assert_file_holds("log", "./in/123456789\n");
    assert_int_equal(run("-t in --shard 263/1000"), 0);
    assert_file_holds("log", "");
}

static void any_bytes_make_a_json_string(void **state)
{
    (void)state;
    json_t *text = stats_text("\xb5m \xc2\xb5m \"\n \xed\xa0\x80 \xf0\x9f\x94\xac \xe2\x82");
    assert_string_equal(json_string_value(text),
                        "\\xb5m \xc2\xb5m \"\n \\xed\\xa0\\x80 \xf0\x9f\x94\xac \\xe2\\x82");
    json_decref(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(outputs_go_beside_inputs_and_keep_their_mode),
        scratch_test(a_failed_input_gives_one_line_and_no_file),
        scratch_test(a_walk_passes_over_loops_pipes_and_its_own_files),
        scratch_test(a_broken_link_in_a_walk_fails_the_run),
        scratch_test(no_file_that_the_run_reads_is_overwritten),
        scratch_test(the_shard_is_the_crc_of_the_relative_path),
        cmocka_unit_test(any_bytes_make_a_json_string),
    };
    return cmocka_run_group_tests_name("batch", tests, NULL, NULL);
}
