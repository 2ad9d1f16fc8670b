/* What libtcc gets for any standard header, so that compiling needs none on the machine. Both CPUs that it
 * builds for have 64-bit longs. */
#ifndef RUNTIME_FREESTANDING_H
#define RUNTIME_FREESTANDING_H

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, intptr_t, ptrdiff_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t, uintptr_t, size_t;

#define bool _Bool
#define true 1
#define false 0
#define NULL ((void *)0)
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MAX 9223372036854775807L
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615UL
#define INFINITY (1.0f / 0.0f)
#define NAN (0.0f / 0.0f)

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

#endif
