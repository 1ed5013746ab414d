/* output_test.c: outputs appear whole or not at all, on a local file system and on one that,
 * like NFS, has neither O_TMPFILE nor RENAME_NOREPLACE. */
#include "base/util.h"
#include "cli/output.h"
#include "tests/unit/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_like_nfs;

/* These two take the place of the C library's, for the code that is linked in statically. */
int open_stand_in(const char *path, int flags, ...) __asm__("open");
int rename_stand_in(int from_folder, const char *from, int to_folder, const char *to,
                    unsigned flags) __asm__("renameat2");

int open_stand_in(const char *path, int flags, ...)
{
    const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = is_nameless || flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    errno = EOPNOTSUPP;
    return is_like_nfs && is_nameless ? -1 : openat(AT_FDCWD, path, flags, mode);
}

int rename_stand_in(int from_folder, const char *from, int to_folder, const char *to,
                    unsigned flags)
{
    errno = EINVAL;
    return is_like_nfs ? -1 : (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

static struct output *open_holding(const char *path, unsigned flags, const char *text)
{
    struct output *output = output_open(path, flags, NULL);
    assert_non_null(output);
    assert_int_equal(file_append(&output->file, text, strlen(text)), 0);
    return output;
}

static int commit_and_close(struct output *output)
{
    const int status = output_commit(&output, 1);
    output_close(output);
    return status;
}

static void a_file_appears_only_when_committed(void **state)
{
    (void)state;
    output_close(open_holding("x", 0, "dropped"));
    assert_folder_holds(".", "");
    struct output *output = open_holding("x", 0, "kept");
    assert_int_not_equal(access("x", F_OK), 0);
    assert_int_equal(commit_and_close(output), 0);
    assert_folder_holds(".", "x ");
    assert_file_holds("x", "kept");
}

static void a_file_that_turns_up_meanwhile_is_replaced_only_on_request(void **state)
{
    (void)state;
    struct output *output = open_holding("x", 0, "ours");
    scratch_write("x", "theirs");
    assert_int_equal(commit_and_close(output), -1);
    output = open_holding("x", OUTPUT_REPLACE, "ours");
    assert_file_holds("x", "theirs");
    assert_int_equal(commit_and_close(output), 0);
    assert_file_holds("x", "ours");
    assert_folder_holds(".", "x ");
}

static void two_writers_of_one_file_do_not_mix(void **state)
{
    (void)state;
    struct output *first = open_holding("x", 0, "first"), *second = output_open("x", 0, NULL);
    assert_int_equal(commit_and_close(first), 0);
    assert_true(!second || commit_and_close(second) == -1);
    assert_file_holds("x", "first");
    assert_folder_holds(".", "x ");
}

static void a_set_appears_together_or_not_at_all(void **state)
{
    (void)state;
    for (int is_blocked = 1; is_blocked >= 0; is_blocked--) {
        struct output *set[] = { open_holding("a", 0, "a"), open_holding("b", 0, "b") };
        if (is_blocked)
            scratch_write("a", "theirs");
        assert_int_equal(output_commit(set, ARRAY_LEN(set)), -is_blocked);
        output_close(set[0]);
        output_close(set[1]);
        assert_folder_holds(".", is_blocked ? "a " : "a b ");
        unlink("a");
    }
}

static void replacing_follows_a_link_and_keeps_a_file_private(void **state)
{
    (void)state;
    scratch_write("x", "old");
    assert_int_equal(chmod("x", 0600) || symlink("x", "link"), 0);
    assert_int_equal(commit_and_close(open_holding("link", OUTPUT_REPLACE, "new")), 0);
    assert_file_holds("x", "new");
    struct stat file;
    assert_int_equal(stat("x", &file), 0);
    assert_int_equal(file.st_mode & ALLPERMS, 0600);
}

static void a_model_gives_mode_and_time(void **state)
{
    (void)state;
    const struct stat model = { .st_mode = S_ISUID | 0444, .st_mtim = { 1000000000, 500 } };
    assert_int_equal(commit_and_close(output_open("x", 0, &model)), 0);
    struct stat file;
    assert_int_equal(stat("x", &file), 0);
    assert_int_equal(file.st_mode & ALLPERMS, 0444);
    assert_memory_equal(&file.st_mtim, &model.st_mtim, sizeof file.st_mtim);
}

static void a_pipe_is_spooled_unless_the_writer_is_sequential(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const int end = open("pipe", O_RDWR | O_NONBLOCK);
    char got[8];
    struct output *output = open_holding("pipe", 0, "abc");
    assert_int_equal(pwrite(output->file.fd, "A", 1, 0), 1);
    assert_int_equal(read(end, got, sizeof got), -1);
    assert_int_equal(commit_and_close(output), 0);
    output = open_holding("pipe", OUTPUT_SEQUENTIAL, "de");
    assert_int_equal(read(end, got, sizeof got), 5);
    assert_memory_equal(got, "Abcde", 5);
    assert_int_equal(commit_and_close(output), 0);
    close(end);
}

static void interrupt_a_writer(int signal_number)
{
    const pid_t child = fork();
    if (child == 0) {
        signal(signal_number, SIG_DFL);
        staging_watch_signals();
        open_holding("x", 0, "half");
        kill(getpid(), signal_number);
        sleep(60);
        _exit(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == signal_number);
}

static void a_signal_leaves_nothing(void **state)
{
    (void)state;
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1 };
    for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
        interrupt_a_writer(signals[i]);
        assert_folder_holds(".", "");
    }
}

static void a_rerun_clears_up_after_sigkill(void **state)
{
    (void)state;
    interrupt_a_writer(SIGKILL);
    assert_int_not_equal(access("x", F_OK), 0);
    if (is_like_nfs)
        assert_folder_holds(".", ".clpix-8cdc1683.part ");
    assert_int_equal(commit_and_close(open_holding("x", 0, "all")), 0);
    assert_folder_holds(".", "x ");
    assert_file_holds("x", "all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_file_appears_only_when_committed),
        scratch_test(a_file_that_turns_up_meanwhile_is_replaced_only_on_request),
        scratch_test(two_writers_of_one_file_do_not_mix),
        scratch_test(a_set_appears_together_or_not_at_all),
        scratch_test(replacing_follows_a_link_and_keeps_a_file_private),
        scratch_test(a_model_gives_mode_and_time),
        scratch_test(a_pipe_is_spooled_unless_the_writer_is_sequential),
        scratch_test(a_signal_leaves_nothing),
        scratch_test(a_rerun_clears_up_after_sigkill),
    };
    const int failures = cmocka_run_group_tests_name("local outputs", tests, NULL, NULL);
    is_like_nfs = true;
    return failures + cmocka_run_group_tests_name("outputs on NFS", tests, NULL, NULL);
}
