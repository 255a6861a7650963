/* Requests from the host and replies to it, through the mailbox in byte memory. */
#ifndef LINK_H
#define LINK_H

#include <stddef.h>
#include <stdint.h>

#include <generated/soc.h>

#define LINK_MAILBOX_BYTES PQ_LINK_MAILBOX_BYTES

static inline uint8_t *link_mailbox(void)
{
    return (uint8_t *)PQ_LINK_MAILBOX_BASE;
}

/* Waits for a good request at the start of the mailbox, and returns its length. Zeroes whatever a
 * damaged frame left there. At no other time does the link write to the mailbox. */
size_t link_receive(void);

/* Sends `size` bytes that lie in the mailbox, and returns when they have left. */
void link_reply(const uint8_t *data, size_t size);

#endif
