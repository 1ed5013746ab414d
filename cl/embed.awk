# embed.awk: prints an OpenCL C file with each #include "NAME" replaced by that file's text.
#
#     awk -f cl/embed.awk -v target=OUTPUT -v rules=OUTPUT.d SOURCE >OUTPUT
#
# NAME is looked for beside the file that names it, and then from the project's root. A file is
# taken in once, where it is first named, whatever #if stands around that place. #line keeps the
# files' own names and lines in a compiler's messages. `rules` tells make what `target` is made of.

function exists(path,    line, status) {
    if (path in taken)
        return 1
    status = (getline line <path)
    close(path)
    return status >= 0
}

function find(name, includer, number,    folder) {
    folder = includer
    sub(/[^\/]*$/, "", folder)
    if (exists(folder name))
        return folder name
    if (exists(name))
        return name
    printf "%s:%d: cannot find \"%s\"\n", includer, number, name >"/dev/stderr"
    exit 1
}

function take(path,    line, number, parts) {
    if (path in taken)
        return
    taken[path]
    printf "%s: %s\n%s:\n", target, path, path >rules
    printf "#line 1 \"%s\"\n", path
    while ((getline line <path) > 0) {
        number++
        if (line ~ /^#include "/) {
            split(line, parts, "\"")
            take(find(parts[2], path, number))
            printf "#line %d \"%s\"\n", number + 1, path
        } else {
            print line
        }
    }
    close(path)
}

BEGIN { take(ARGV[1]) }
