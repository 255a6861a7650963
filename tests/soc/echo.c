/* Test firmware. A request is a command byte and its data; the reply starts with a serial number,
 * which shows how many requests have run. */
#include <generated/csr.h>
#include <generated/mem.h>

#include "console.h"
#include "leds.h"
#include "link.h"
#include "string.h"

#define STORES 256

static uint8_t served = 100; /* not zero, to show that .data is loaded */

/* Straight-line code, so the first call runs cold and later ones from the instruction cache. */
__attribute__((noinline)) static uint32_t time_stores(uint8_t *target)
{
    uint32_t start = pq_engine_cycles_read();
    __asm__ volatile(".rept %1\n sw zero, 0(%0)\n .endr" ::"r"(target), "i"(STORES) : "memory");
    return pq_engine_cycles_read() - start;
}

__attribute__((noinline)) static uint32_t time_nops(void)
{
    uint32_t start = pq_engine_cycles_read();
    __asm__ volatile(".rept %0\n nop\n .endr" ::"i"(STORES));
    return pq_engine_cycles_read() - start;
}

int main(void)
{
    uint8_t *mailbox = link_mailbox();
    console_write("echo ready\n");
    leds_show(LED_READY);
    for (;;) {
        size_t size = link_receive(), used = size, offset = 0;
        switch (size ? mailbox[0] : 0) {
        case 'o': /* reply from the offset in byte 1 */
            offset = mailbox[1];
            break;
        case 'c': /* write the rest, which ends in a zero, to the console */
            console_write((char *)mailbox + 1);
            break;
        case 'w': /* work for 2^(byte 1) cycles */
            for (uint32_t start = pq_engine_cycles_read();
                 pq_engine_cycles_read() - start < 1u << mailbox[1];) {
            }
            break;
        case 'm': /* memmove, with bytes 1 to 3 as destination, source and size */
            memmove(mailbox + mailbox[1], mailbox + mailbox[2], mailbox[3]);
            break;
        case 's': /* memset, with bytes 1 to 3 as destination, value and size */
            memset(mailbox + mailbox[1], mailbox[2], mailbox[3]);
            break;
        case 't': /* times into words 1 and 2 */
            time_stores(mailbox);
            ((uint32_t *)mailbox)[1] = time_stores(mailbox);
            ((uint32_t *)mailbox)[2] = time_nops();
            break;
        case 'x':
            __asm__ volatile(".word 0"); /* an illegal instruction */
        }
        served++;
        if (size)
            mailbox[offset] = served;
        link_reply(mailbox + offset, size - offset);
        memset(mailbox, 0, used);
    }
}
