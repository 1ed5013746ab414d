/* main.c: the command line of b3d-mount. */
#include "base/report.h"
#include "base/version.h"
#include "cli/options.h"
#include "tree.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

struct settings {
    bool is_foreground, uses_page_cache, wants_help, wants_version;
    const char *mount_options;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
    { "foreground", 'f', OPTION_FLAG, FIELD(is_foreground),
      .help = "stay in the foreground until the tree is unmounted" },
    { "options", 'o', OPTION_TEXT, FIELD(mount_options), "A,B",
      .help = "FUSE's mount options, such as allow_other" },
    { "page-cache", 0, OPTION_FLAG, FIELD(uses_page_cache),
      .help = "let the kernel cache the files, so that programs can map them" },
    { "help", 'h', OPTION_FLAG, FIELD(wants_help), .help = "print this help" },
    { "version", 0, OPTION_FLAG, FIELD(wants_version), .help = "print the version" },
    { 0 }
};

static int find_folder(const char *path, char real[PATH_MAX])
{
    struct stat status;
    if (!realpath(path, real) || stat(real, &status) != 0)
        return fail(path, "%s", strerror(errno));
    return S_ISDIR(status.st_mode) ? 0 : fail(path, "is not a folder; give one");
}

static bool holds(const char *outer, const char *inner)
{
    const size_t length = strlen(outer);
    return strncmp(outer, inner, length) == 0 &&
           (length == 1 || inner[length] == '/' || inner[length] == 0);
}

/* libfuse reports its own failures. */
static int serve(struct fuse *fuse, struct tree *tree, const char *mountpoint, bool is_foreground)
{
    if (fuse_mount(fuse, mountpoint) != 0)
        return -1;
    int status = -1;
    if (fuse_daemonize(is_foreground) == 0 && (tree->archives = archives_new())) {
        if (fuse_set_signal_handlers(fuse_get_session(fuse)) == 0) {
            status = fuse_loop_mt(fuse, 0) < 0 ? -1 : 0;
            fuse_remove_signal_handlers(fuse_get_session(fuse));
        }
        archives_free(tree->archives);
    }
    fuse_unmount(fuse);
    return status;
}

static int mount_tree(const struct settings *settings, const char *folder, const char *mountpoint)
{
    struct tree tree = { folder, settings->uses_page_cache, NULL };
    char *given = allocate_text("-o%s,ro,default_permissions,subtype=b3d",
                                settings->mount_options ? settings->mount_options : "ro");
    if (!given)
        return EXIT_FAILURE;
    struct fuse_args arguments = FUSE_ARGS_INIT(2, ((char *[]){ "b3d-mount", given, NULL }));
    struct fuse *fuse = fuse_new(&arguments, &tree_operations, sizeof tree_operations, &tree);
    fuse_opt_free_args(&arguments);
    free(given);
    if (!fuse)
        return EXIT_USAGE;
    const int status = serve(fuse, &tree, mountpoint, settings->is_foreground);
    fuse_destroy(fuse);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct settings settings = { 0 };
    const struct option_group groups[] = { { "Options", options, &settings }, { 0 } };
    report_setup("b3d-mount", VERBOSITY_NORMAL);
    const int first = options_parse(groups, argc, argv);
    if (first < 0)
        return EXIT_USAGE;
    if (settings.wants_help) {
        puts("Usage: b3d-mount [OPTIONS] ARCHIVE_FOLDER MOUNTPOINT\n"
             "Show a folder of .b3d archives as the original tree, read-only.");
        options_print_help(stdout, groups);
        return EXIT_SUCCESS;
    }
    if (settings.wants_version) {
        puts("b3d-mount (clpix) " CLPIX_VERSION);
        return EXIT_SUCCESS;
    }
    if (argc - first != 2) {
        fail(NULL, "give the folder of archives, and an empty folder to mount it on");
        return EXIT_USAGE;
    }
    char folder[PATH_MAX], mountpoint[PATH_MAX];
    if (find_folder(argv[first], folder) != 0 || find_folder(argv[first + 1], mountpoint) != 0)
        return EXIT_FAILURE;
    if (holds(folder, mountpoint) || holds(mountpoint, folder)) {
        fail(argv[first + 1], "overlaps the folder of archives; mount it somewhere else");
        return EXIT_USAGE;
    }
    return mount_tree(&settings, folder, mountpoint);
}
