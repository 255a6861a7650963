/* Answers the host's requests, one at a time.
 *
 * The link's mailbox starts where pq_alloc() does. So allocating a request's length claims it where
 * it arrived, the library works on it in place, and one pq_release() wipes it with its reply.
 */
#include <leds.h>
#include <link.h>
#include <string.h>

#include "execute.h"

_Static_assert(REQUEST_ALIGNMENT == PQ_BUFFER_ALIGNMENT, "fields are used as buffers");

static _Alignas(REQUEST_ALIGNMENT) uint8_t ram[REQUEST_RAM_BYTES]; /* for FLAG_IN_RAM */

static size_t reply_size(const reply_header *reply)
{
    return sizeof *reply + reply->output_bytes;
}

/* A zeroize just before a call begins raises no error in it, but has turned its seed or key to
 * zeros. It clears the mailbox from the start, so the request's first byte goes first. */
static int was_zeroized(const parsed_request *request)
{
    return *(volatile uint8_t *)link_mailbox() != request->header.operation;
}

/* Each of these three returns the reply, which lies in the mailbox. */

static reply_header *refuse(pq_status status)
{
    pq_release(link_mailbox()); /* the request may have left no room */
    reply_header *reply = (reply_header *)pq_alloc(sizeof *reply);
    *reply = (reply_header){.status = status};
    return reply;
}

static reply_header *answer_in_place(const parsed_request *request)
{
    reply_header *reply = (reply_header *)pq_alloc(sizeof *reply + request->output_size);
    if (!reply)
        return refuse(PQ_NO_SPACE);
    execute(request, reply);
    if (!was_zeroized(request))
        return reply;
    pq_init(); /* the call may have seeded the generator with those zeros */
    return refuse(PQ_ENGINE_FAULT);
}

static reply_header *answer_in_ram(parsed_request *request, size_t request_size)
{
    size_t used = request_size + sizeof(reply_header) + request->output_size;
    if (used > sizeof ram)
        return refuse(PQ_NO_SPACE);

    memcpy(ram, link_mailbox(), request_size);
    if (was_zeroized(request)) {
        memset(ram, 0, request_size);
        return refuse(PQ_ENGINE_FAULT);
    }
    pq_release(link_mailbox());                /* the library stages its copies there */
    request_parse(request, ram, request_size); /* the same bytes, so it passes again */
    reply_header *result = (reply_header *)(ram + request_size);
    execute(request, result);

    _Static_assert(sizeof ram <= LINK_MAILBOX_BYTES, "the reply always fits");
    reply_header *reply = memcpy(pq_alloc(reply_size(result)), result, reply_size(result));
    memset(ram, 0, used);
    return reply;
}

/* A device that is faulty only says what it is, and why it will not work. */
static reply_header *answer(size_t size, pq_status health)
{
    parsed_request request;
    pq_status status = request_parse(&request, pq_alloc(size), size);
    if (status == PQ_OK && request.header.operation != OPERATION_INFO)
        status = health;
    if (status != PQ_OK)
        return refuse(status);
    if (request.header.flags & FLAG_IN_RAM)
        return answer_in_ram(&request, size);
    return answer_in_place(&request);
}

int main(void)
{
    pq_init();
    const pq_status health = pq_self_test();
    const unsigned waiting = health == PQ_OK ? LED_READY : LED_FAILED;
    for (;;) {
        leds_show(waiting);
        size_t size = link_receive();
        leds_show(waiting | LED_BUSY);
        const reply_header *reply = answer(size, health);
        link_reply((const uint8_t *)reply, reply_size(reply));
        pq_release(link_mailbox());
    }
}
