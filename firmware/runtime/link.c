#include "link.h"

#include <generated/csr.h>

#include "string.h"

#define STATUS(word, field)                             \
    (((word) >> CSR_PQ_LINK_STATUS_##field##_OFFSET) & \
     ((1u << CSR_PQ_LINK_STATUS_##field##_SIZE) - 1))

/* The link reads and writes the mailbox behind the compiler's back. */
static inline void barrier(void)
{
    __asm__ volatile("" ::: "memory");
}

/* Lends the mailbox to the link, and returns the link's status once it has given it back. */
static uint32_t lend_mailbox(uint32_t action)
{
    uint32_t status;
    barrier();
    pq_link_control_write(action);
    do {
        status = pq_link_status_read();
    } while (STATUS(status, LISTENING) | STATUS(status, SENDING));
    barrier();
    return status;
}

size_t link_receive(void)
{
    for (;;) {
        uint32_t status = lend_mailbox(1u << CSR_PQ_LINK_CONTROL_LISTEN_OFFSET);
        size_t size = STATUS(status, REQUEST_SIZE);
        if (STATUS(status, INTACT))
            return size;
        memset(link_mailbox(), 0, size); /* it may be most of a secret key */
    }
}

void link_reply(const uint8_t *data, size_t size)
{
    size_t offset = data - link_mailbox();
    pq_link_reply_write(offset << CSR_PQ_LINK_REPLY_REPLY_OFFSET_OFFSET |
                        size << CSR_PQ_LINK_REPLY_REPLY_SIZE_OFFSET);
    lend_mailbox(1u << CSR_PQ_LINK_CONTROL_SEND_OFFSET);
}
