/* progress.h: a bar with the time left, on standard error. Any thread may call these. */
#ifndef CLPIX_PROGRESS_H
#define CLPIX_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

/* Says that `fraction`, from 0 to 1, of the current input is done. Cheap enough for every job. */
void progress_update(double fraction);

/* Takes the bar off the screen, to make way for a message. The next update brings it back. */
void progress_clear(void);

/* For the batch loop. Nothing is drawn before progress_start(). Inputs are weighed in any unit. */
void progress_start(size_t inputs, double total_weight);
void progress_next_input(double weight);

/* An input that was skipped or failed says nothing of the speed. */
void progress_end_input(bool is_done);

#endif
