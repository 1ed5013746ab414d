#!/bin/bash
# layout.sh FOLDER...: names each include that points the wrong way, and each folder that holds too
# many files. Run it from the project's root.
#
#   glue -> (cli, core) -> (tiling, noise) -> (image, opencl) -> base -> cl
#
# A tool's glue lies directly in its folder, and its core is all its subfolders, but for the main.c
# of a further program. Parts side by side do not include each other, and no tool includes another's
# file. Only common/image/tiff and b3d-compress know TIFF's tags. Tests may include anything.
set -euo pipefail

find "$@" -type f | LC_ALL=C sort | awk -v most_files=30 '
function folder_of(path) { sub(/\/[^\/]*$/, "", path); return path }
function top_of(path) { sub(/\/.*/, "", path); return path }

function part_of(path,    words, depth) {
    depth = split(path, words, "/")
    if (words[1] == "common") return words[2]
    if (words[1] == "cl" || words[1] == "tests") return words[1]
    return depth == 2 || words[depth] == "main.c" ? "glue" : "core"
}

# The order in which the compiler searches. A system header gives "".
function resolve(file, name,    path) {
    path = folder_of(file) "/" name
    while (sub(/[^\/]+\/\.\.\//, "", path)) continue
    if (path in exists) return path
    if (("common/" name) in exists) return "common/" name
    return name in exists ? name : ""
}

function fault_of(file, name,    target, from, to) {
    target = resolve(file, name)
    from = part_of(file)
    if ((target ~ /^common\/image\/tiff\// || (target == "" && name ~ /^tiff[a-z]*\.h$/)) &&
        file !~ /^(common\/image\/tiff|b3d-compress)\//)
        return "only common/image/tiff and b3d-compress know TIFF"
    if (target == "") return ""
    to = part_of(target)
    if ((to == "glue" || to == "core") && top_of(target) != top_of(file))
        return "it belongs to " top_of(target)
    if (from != to && !(level[from] > level[to]))
        return from " may not include " to
    return ""
}

function report(text) { print text; faults++ }

BEGIN {
    count = split("cl base image,opencl tiling,noise cli,core glue tests", levels, " ")
    for (i = 1; i <= count; i++)
        for (j = split(levels[i], parts, ","); j > 0; j--) level[parts[j]] = i
}

{
    exists[files[NR] = $0]
    if (++held[folder_of($0)] == most_files + 1)
        report(folder_of($0) ": holds over " most_files " files")
}

END {
    for (i = 1; i <= NR; i++) {
        file = files[i]
        if (file !~ /\.(c|h|cl)$/ || file ~ /^tests\//) continue
        if (!(part_of(file) in level)) {
            report(file ": lies in no layer")
            continue
        }
        for (number = 1; (getline line < file) > 0; number++)
            if (line ~ /^[ \t]*#[ \t]*include/ && split(line, words, /["<>]/) > 2 &&
                (fault = fault_of(file, words[2])))
                report(file ":" number ": " words[2] ": " fault)
        close(file)
    }
    exit faults > 0
}'
