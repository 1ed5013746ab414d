/* attempt.c: a picture at one quality, from its code to the body of its record. */
#include "attempt.h"

#include "base/report.h"

int attempt_write(struct attempt *attempt, struct learning *learning, struct cursor extra)
{
    const struct picture_code *code = &attempt->sheet.code;
    if (!learning->accepted && !(learning->accepted = allocate(NULL, 2, sizeof(struct syntax))))
        return -1;
    learning->latest = learning->accepted + 1;
    attempt->shares = (struct shares){ 0 };
    syntax_start(learning->latest, learning->accepted, code->head.flags);
    return picture_write(&attempt->body, learning->latest, code, extra, &attempt->shares);
}

void attempt_accept(const struct attempt *attempt, struct learning *learning)
{
    syntax_start(learning->accepted, learning->latest,
                 attempt->sheet.code.head.flags & ~(unsigned)PICTURE_IS_KEY);
}

void learning_free(struct learning *learning)
{
    free(learning->accepted);
}

uint64_t sum_over_planes(const uint64_t values[MOST_PLANES])
{
    uint64_t sum = 0;
    for (int i = 0; i < MOST_PLANES; i++)
        sum += values[i];
    return sum;
}

void attempt_release(struct queue *queue, struct attempt *attempt)
{
    sheet_release(queue, &attempt->sheet);
    bytes_free(&attempt->body);
}
