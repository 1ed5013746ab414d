/* depth.cl: the types that depend on a plane's depth, which is 16 bits if DEEP is 1, or else 8.
 *
 * pixel       a sample
 * pixel_pair  two samples side by side
 * pixel_row   four: a row of a cell
 * diff        a difference of samples, or a filter's sum of up to 128 times one
 * wide        a sum of squares, a cost, or a sum in a transform */
#if DEEP
#define DEPTH 16
#define PIXEL(prefix, count) prefix##ushort##count
#define PIXEL_PAIR(prefix, count) prefix##uint##count
#define PIXEL_ROW(prefix, count) prefix##ulong##count
#define DIFF(prefix, count) prefix##int##count
#define WIDE(prefix, count) prefix##long##count
#define WIDE_MAX LONG_MAX
#else
#define DEPTH 8
#define PIXEL(prefix, count) prefix##uchar##count
#define PIXEL_PAIR(prefix, count) prefix##ushort##count
#define PIXEL_ROW(prefix, count) prefix##uint##count
#define DIFF(prefix, count) prefix##short##count
#define WIDE(prefix, count) prefix##int##count
#define WIDE_MAX INT_MAX
#endif

#define EXTRA_BITS (DEPTH - 8)
#define MOST_PIXEL ((1 << DEPTH) - 1)

#define WITH_VECTORS(name, TYPE)                                                                   \
    typedef TYPE(, ) name;                                                                         \
    typedef TYPE(, 2) name##2;                                                                     \
    typedef TYPE(, 4) name##4;                                                                     \
    typedef TYPE(, 8) name##8;                                                                     \
    typedef TYPE(, 16) name##16
WITH_VECTORS(pixel, PIXEL);
WITH_VECTORS(pixel_pair, PIXEL_PAIR);
WITH_VECTORS(pixel_row, PIXEL_ROW);
WITH_VECTORS(diff, DIFF);
WITH_VECTORS(wide, WIDE);

#define as_pixel16 PIXEL(as_, 16)
#define as_pixel_pair2 PIXEL_PAIR(as_, 2)
#define as_pixel_pair8 PIXEL_PAIR(as_, 8)
#define as_pixel_row PIXEL_ROW(as_, )
#define as_pixel_row4 PIXEL_ROW(as_, 4)
#define as_diff16 DIFF(as_, 16)
#define as_wide WIDE(as_, )
#define as_wide8 WIDE(as_, 8)
#define convert_pixel4 PIXEL(convert_, 4)
#define convert_pixel8 PIXEL(convert_, 8)
#define convert_pixel16 PIXEL(convert_, 16)
#define convert_pixel_pair16 PIXEL_PAIR(convert_, 16)
#define convert_diff4 DIFF(convert_, 4)
#define convert_diff8 DIFF(convert_, 8)
#define convert_diff16 DIFF(convert_, 16)
#define convert_wide4 WIDE(convert_, 4)
#define convert_wide8 WIDE(convert_, 8)
#define convert_wide16 WIDE(convert_, 16)
