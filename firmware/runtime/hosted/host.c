/* The device's end of `pqcore run`; host/program.py is the other, and defines the CALL_* codes.
 *
 * The link lets a device speak only in reply. So each call to the host is the reply to its last
 * request, and its next request is that call's result.
 */
#include "host.h"

#include <generated/csr.h>

#include "console.h"
#include "link.h"
#include "string.h"

enum { MOST_BYTES = 124 };

typedef struct {
    uint32_t call;
    uint8_t data[MOST_BYTES];
} message;

int main(void);

static void swap_with_mailbox(uint8_t *bytes, size_t size)
{
    uint8_t *mailbox = link_mailbox();
    for (size_t i = 0; i < size; i++) {
        uint8_t held = mailbox[i];
        mailbox[i] = bytes[i];
        bytes[i] = held;
    }
}

/* Sends up to MOST_BYTES, and takes as many back if there is a `result`. The mailbox is also where
 * pq_alloc() puts the program's buffers, so it is only borrowed, and while the engine is idle. */
static void call_host(uint32_t call, const void *data, size_t size, uint8_t *result)
{
    message borrowed;
    const size_t total = sizeof borrowed.call + size;
    borrowed.call = call;
    memcpy(borrowed.data, data, size);
    while (pq_engine_status_read() & 1u << CSR_PQ_ENGINE_STATUS_BUSY_OFFSET) {
    }
    swap_with_mailbox((uint8_t *)&borrowed, total);
    link_reply(link_mailbox(), total);
    link_receive();
    swap_with_mailbox((uint8_t *)&borrowed, total);
    if (result)
        memcpy(result, &borrowed, size);
    memset(&borrowed, 0, total);
}

__attribute__((noreturn)) static void stop(uint32_t call, const void *data, size_t size)
{
    for (;;)
        call_host(call, data, size, NULL);
}

void console_write(const char *text)
{
    while (*text) {
        size_t size = 0;
        while (size < MOST_BYTES && text[size])
            size++;
        call_host(CALL_WRITE, text, size, NULL);
        text += size;
    }
}

void host_entropy(uint8_t *output, size_t size)
{
    memset(output, 0, size); /* only its length is for the host to see */
    for (size_t piece; size; output += piece, size -= piece) {
        piece = size < MOST_BYTES ? size : MOST_BYTES;
        call_host(CALL_ENTROPY, output, piece, output);
    }
}

void host_exit(int status)
{
    stop(CALL_EXIT, &status, sizeof status);
}

/* crt0.S calls these two. */

void report_trap(uint32_t cause, uint32_t address)
{
    const uint32_t words[] = {cause, address};
    stop(CALL_TRAP, words, sizeof words);
}

void run_main(void)
{
    /* RAM has been cleared, but the link remembers a request from before a jump to address 0. */
    if (pq_link_status_read() & 1u << CSR_PQ_LINK_STATUS_INTACT_OFFSET)
        stop(CALL_RESTART, NULL, 0);
    link_receive();
    host_exit(main());
}
