/* b3d_checksum_test.c: b3d_checksum() is the usual CRC-32, at any length and address. */
#include "b3d-compress/format/checksum.h"

#include <libdeflate.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void agrees_with_libdeflate(void **state)
{
    (void)state;
    enum { LAP = 9600, LAPS = 9 };
    static uint8_t bytes[(LAPS + 1) * LAP];
    unsigned short seed[3] = { 1, 2, 3 };
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)nrand48(seed);
    for (size_t laps = 1; laps <= LAPS; laps++)
        for (size_t size = laps * LAP - 2; size <= laps * LAP + 33; size++)
            assert_int_equal(b3d_checksum(bytes + size % 7, size),
                             libdeflate_crc32(0, bytes + size % 7, size));
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(agrees_with_libdeflate) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
