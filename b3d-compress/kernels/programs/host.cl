/* host.cl: the kernels as plain functions, which clang compiles ahead of time.
 *
 * With `local` gone, a kernel's arrays lie on the stack of the thread that calls it. */
#define SCHEDULE_GPU 0
#define NVIDIA_PTX 0

#define kernel INLINE
#define global
#define local
#define __global
#define get_group_id(dimension) block_number

#define WITH_BLOCK(name, ...) name##_of(uint block_number, __VA_ARGS__)
#define decode_blocks(...) WITH_BLOCK(decode_blocks, __VA_ARGS__)
#define find_symbols(...) WITH_BLOCK(find_symbols, __VA_ARGS__)
#define encode_symbols(...) WITH_BLOCK(encode_symbols, __VA_ARGS__)
#define pack_streams(...) WITH_BLOCK(pack_streams, __VA_ARGS__)

/* The built-in functions that a runtime would bring. */
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define bitselect(a, b, mask) (((a) & ~(mask)) | ((b) & (mask)))
#define atomic_add(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define convert_float8(a) __builtin_convertvector(a, float8)
#define convert_float16(a) __builtin_convertvector(a, float16)
#define convert_int8(a) __builtin_convertvector(a, int8)
#define convert_int16(a) __builtin_convertvector(a, int16)
#define convert_uint8(a) __builtin_convertvector(a, uint8)
#define convert_uint16(a) __builtin_convertvector(a, uint16)
#define convert_ushort8(a) __builtin_convertvector(a, ushort8)
#define convert_ushort16(a) __builtin_convertvector(a, ushort16)

#include "b3d-compress/kernels/decode.cl"

/* A function takes the number of a block and the kernel's buffers, and has SUFFIX after its name.
 */
#define FUNCTION_NOW(name, suffix, ...)                                                            \
    void b3d_##name##_##suffix(uint number, const uint *plan, void *a, void *b, void *c)           \
    {                                                                                              \
        name##_of(number, plan, __VA_ARGS__);                                                      \
    }
#define FUNCTION(name, suffix, ...) FUNCTION_NOW(name, suffix, __VA_ARGS__)

FUNCTION(decode_blocks, SUFFIX, a, b)

#if ENCODES
#include "b3d-compress/kernels/encode.cl"

FUNCTION(find_symbols, SUFFIX, a, b, c)
FUNCTION(encode_symbols, SUFFIX, a, b, c)
FUNCTION(pack_streams, SUFFIX, a, b)
#endif
