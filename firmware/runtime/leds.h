/* The board's status LEDs. */
#ifndef LEDS_H
#define LEDS_H

#include <generated/csr.h>

enum {
    LED_READY = 1 << CSR_LEDS_OUT_READY_OFFSET,
    LED_BUSY = 1 << CSR_LEDS_OUT_BUSY_OFFSET,
    LED_FAILED = 1 << CSR_LEDS_OUT_FAILED_OFFSET,
};

/* Lights the given LEDs, and no others. */
static inline void leds_show(uint32_t leds)
{
    leds_out_write(leds);
}

#endif
