#include <stdint.h>

#include "console.h"
#include "leds.h"

/* Says why the CPU has stopped. Raw access to the bus still works. Called from crt0.S;
 * hosted/host.c replaces it. */
__attribute__((noreturn, weak)) void report_trap(uint32_t cause, uint32_t address)
{
    console_write("trap: cause ");
    console_write_hex(cause);
    console_write(" at ");
    console_write_hex(address);
    console_write("\n");
    leds_show(LED_FAILED);
    for (;;) {
    }
}
