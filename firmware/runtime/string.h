/* The part of the C library that GCC itself may call. */
#ifndef STRING_H
#define STRING_H

#include <stddef.h>

void *memcpy(void *restrict destination, const void *restrict source, size_t size);
void *memmove(void *destination, const void *source, size_t size);
void *memset(void *destination, int value, size_t size);

/* Stops at the first difference, so it is not for secrets. */
int memcmp(const void *left, const void *right, size_t size);

#endif
