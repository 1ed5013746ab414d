/* host.cl: the kernels as plain functions, which clang compiles ahead of time.
 *
 * Each takes the number of its block before its own arguments, and has SUFFIX after its name. With
 * `local` gone, a kernel's arrays lie on the stack of the thread that calls it. */
#define SCHEDULE_GPU 0
#define NVIDIA_PTX 0

#define kernel
#define global
#define local
#define __global
#define constant static __constant
#define get_group_id(dimension) block_number

#define JOIN_NOW(name, suffix) b3d_##name##_##suffix
#define JOIN(name, suffix) JOIN_NOW(name, suffix)
#define AS_FUNCTION(name, ...) JOIN(name, SUFFIX)(uint block_number, __VA_ARGS__)
#define decode_blocks(...) AS_FUNCTION(decode_blocks, __VA_ARGS__)
#define find_symbols(...) AS_FUNCTION(find_symbols, __VA_ARGS__)
#define encode_symbols(...) AS_FUNCTION(encode_symbols, __VA_ARGS__)
#define pack_streams(...) AS_FUNCTION(pack_streams, __VA_ARGS__)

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
#if ENCODES
#include "b3d-compress/kernels/encode.cl"
#endif
