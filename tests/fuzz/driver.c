/* link.h, for a host that makes up FUZZ_REQUESTS requests from FUZZ_SEED and checks each reply.
 * At the end it prints each operation and status that came together. */
#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <generated/pqcore_requests.h>
#include <link.h>
#include <pqcore.h>

#include "fuzz.h"

enum { CAPACITY = LINK_MAILBOX_BYTES };

size_t request_size;
static unsigned long requests_left;
static uint8_t operation;
static bool seen[256][256];

__attribute__((constructor)) static void start(void)
{
    requests_left = strtoul(getenv("FUZZ_REQUESTS"), NULL, 0);
    srandom(strtoul(getenv("FUZZ_SEED"), NULL, 0));
}

static void finish(void)
{
    for (unsigned i = 0; i < 256 * 256; i++)
        if (seen[i / 256][i % 256])
            printf("%u %u\n", i / 256, i % 256);
    exit(EXIT_SUCCESS);
}

uint32_t below(uint32_t limit)
{
    return random() % limit;
}

/* Mostly small, and otherwise near a limit: a handle's size, the `room` left, or the field's. */
static uint16_t some_size(size_t room)
{
    const uint32_t sizes[] = {
        0, 0, 0, 0, sizeof(pq_handle), sizeof(pq_handle), below(40), below(40), below(5000),
        below(room + 1), room - below(64), room + below(16), UINT16_MAX - below(16),
    };
    return sizes[below(sizeof sizes / sizeof *sizes)];
}

/* A request that is well formed, if it fits. Returns its size. */
static size_t make_request(void)
{
    request_header header = {
        .operation = below(OPERATION_COUNT),
        .flags = below(FLAG_ALL + 1),
        .algorithm = below(below(2) ? 8 : 32),
        .format = below(5),
    };
    size_t size = sizeof header;
    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        const size_t length = header.sizes[field] = some_size(CAPACITY - size);
        size += length + -length % REQUEST_ALIGNMENT;
        size = size < CAPACITY ? size : CAPACITY;
    }
    header.output_bytes = some_size(CAPACITY - size);
    memset(mailbox, below(OUTPUT_BYTE), size);
    memcpy(mailbox, &header, sizeof header);
    return size;
}

static size_t mutate(size_t size)
{
    uint8_t *byte = &mailbox[below(sizeof(request_header))];
    switch (below(5)) {
    case 0:
        *byte ^= 1 << below(8);
        return size;
    case 1:
        *byte = below(256);
        return size;
    case 2:
        return below(2 * sizeof(request_header));
    case 3:
        return below(CAPACITY + 1);
    default:
        return (size + below(33) - 16) % (CAPACITY + 1);
    }
}

size_t link_receive(void)
{
    static const uint8_t zeros[CAPACITY];
    ASAN_UNPOISON_MEMORY_REGION(mailbox, CAPACITY);
    assert(!memcmp(mailbox, zeros, CAPACITY)); /* the last request and its reply are wiped */
    if (!requests_left--)
        finish();

    size_t size = make_request();
    while (!below(3))
        size = mutate(size);
    memset(mailbox + size, 0, CAPACITY - size); /* the link writes no more than the request */
    operation = mailbox[0];
    ASAN_POISON_MEMORY_REGION(mailbox, CAPACITY);
    return request_size = size;
}

void link_reply(const uint8_t *data, size_t size)
{
    assert(mailbox <= data && size <= (size_t)(mailbox + CAPACITY - data));
    assert(!__asan_region_is_poisoned((void *)data, size));
    const reply_header *reply = (const reply_header *)data;
    const uint8_t *output = data + sizeof *reply;
    const size_t written = take_output_count();
    assert(size == sizeof *reply + reply->output_bytes);
    if (reply->status != PQ_OK) {
        assert(reply->output_bytes == 0);
    } else if (operation != OPERATION_INFO) { /* just what the library wrote: no gap, no more */
        assert(reply->output_bytes == written);
        assert(!written || (*output == OUTPUT_BYTE && !memcmp(output, output + 1, written - 1)));
    }
    seen[operation][reply->status] = true;
}
