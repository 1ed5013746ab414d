/* summary.c: the closing lines of a run. */
#include "commands.h"

void summarise_compression(const struct batch_summary *summary)
{
    const size_t stored = summary->tallies[TALLY_STORED_COMPRESSED];
    const size_t refused = summary->tallies[TALLY_STEP_REFUSED];
    if (stored > 0)
        warn_user(NULL, "%zu compressed TIFF or PNG %s; --recode can shrink %s", stored,
                  stored == 1 ? "file was stored as it is" : "files were stored as they are",
                  stored == 1 ? "it" : "them");
    if (refused > 0)
        warn_user(NULL,
                  "--step could not safely apply to %zu %s archived byte for byte; -v gives %s",
                  refused, refused == 1 ? "file, which was" : "files, which were",
                  refused == 1 ? "the reason" : "the reasons");
}

void summarise_comparison(const struct batch_summary *summary)
{
    printf("%zu identical, %zu recoded, %zu within the bound, %zu failed: %s\n",
           summary->tallies[TALLY_IDENTICAL], summary->tallies[TALLY_RECODED],
           summary->tallies[TALLY_WITHIN_BOUND], summary->failed,
           summary->failed ? "keep the originals" : "every file is in the archive");
}
