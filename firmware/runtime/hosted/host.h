/* What the host does for a program under `pqcore run`, which has the link to itself. */
#ifndef HOST_H
#define HOST_H

#include <stddef.h>
#include <stdint.h>

/* Fills `output` from the host's operating system's random number generator. */
void host_entropy(uint8_t *output, size_t size);

/* Ends the program, as returning `status` from main() does. */
__attribute__((noreturn)) void host_exit(int status);

#endif
