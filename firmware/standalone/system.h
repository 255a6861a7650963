/* How generated/csr.h reaches a register, on a CPU that LiteX does not know. */
#ifndef PQCORE_SYSTEM_H
#define PQCORE_SYSTEM_H

#include <stdint.h>

#define CSR_ACCESSORS_DEFINED

static inline uint32_t csr_read_simple(uintptr_t address)
{
    return *(volatile uint32_t *)address;
}

static inline void csr_write_simple(uint32_t value, uintptr_t address)
{
    *(volatile uint32_t *)address = value;
}

#endif
