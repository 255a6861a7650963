/* A bus access costs the same for a word as for a byte, so these move words where they can. They are
 * weak, since libpqcore.a holds them and a program may have its own. */
#include "string.h"

#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) word;

#define BLOCK_BYTES (4 * sizeof(word))

static inline int is_aligned(const void *pointer)
{
    return (uintptr_t)pointer % sizeof(word) == 0;
}

/* Safe for an overlap too, if `to` is the lower address. */
static void copy_upwards(uint8_t *to, const uint8_t *from, size_t size)
{
    for (; size && !is_aligned(to); size--)
        *to++ = *from++;
    if (is_aligned(from)) {
        for (; size >= BLOCK_BYTES; size -= BLOCK_BYTES, to += BLOCK_BYTES, from += BLOCK_BYTES) {
            /* No store waits for the load just before it, and byte memory reads ahead during it. */
            const volatile word *in = (const word *)from;
            volatile word *out = (word *)to;
            word a = in[0], b = in[1];
            out[0] = a, a = in[2];
            out[1] = b, b = in[3];
            out[2] = a, out[3] = b;
        }
    }
    while (size--)
        *to++ = *from++;
}

__attribute__((weak))
void *memcpy(void *restrict destination, const void *restrict source, size_t size)
{
    copy_upwards(destination, source, size);
    return destination;
}

__attribute__((weak))
void *memmove(void *destination, const void *source, size_t size)
{
    uint8_t *to = destination;
    const uint8_t *from = source;
    if ((uintptr_t)to - (uintptr_t)from >= size)
        copy_upwards(to, from, size);
    else
        while (size--)
            to[size] = from[size];
    return destination;
}

__attribute__((weak))
void *memset(void *destination, int value, size_t size)
{
    uint8_t *to = destination;
    for (; size && !is_aligned(to); size--)
        *to++ = value;
    word pattern = (uint8_t)value * 0x01010101u;
    for (; size >= BLOCK_BYTES; size -= BLOCK_BYTES, to += BLOCK_BYTES) {
        word *out = (word *)to;
        out[0] = out[1] = out[2] = out[3] = pattern;
    }
    while (size--)
        *to++ = value;
    return destination;
}

__attribute__((weak))
int memcmp(const void *left, const void *right, size_t size)
{
    const uint8_t *a = left, *b = right;
    for (; size; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}
