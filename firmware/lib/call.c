#include "call.h"

#include <string.h>

#include "prepared.h"

struct pq_state pq_state;

static pq_address first_free;

void pq_init(void)
{
    pq_engine_control_write(CONTROL(ZEROIZE));
    pq_state = (struct pq_state){.ready_slots = PQ_SLOTS};
    first_free = PQ_WORKSPACE_BYTES;
    pq_wait();
}

uint32_t pq_cycles(void)
{
    return pq_engine_cycles_read();
}

uint32_t pq_completed_at(void)
{
    return pq_state.completed_at;
}

uint8_t *pq_alloc(size_t size)
{
    if (size > BUFFERS_END - first_free)
        return NULL;
    uint8_t *buffer = PQ_BYTES + first_free;
    first_free += size + -size % PQ_BUFFER_ALIGNMENT;
    return buffer;
}

void pq_release(uint8_t *buffer)
{
    pq_address address = address_of(buffer);
    if (address < PQ_WORKSPACE_BYTES || address >= first_free)
        return;
    pq_cmd_clear(0, address, first_free - address);
    first_free = address;
    pq_wait();
}

pq_status pq_refuse(pq_status status)
{
    pq_state.completed_at = pq_cycles();
    if (pq_state.stream != STREAM_CLOSED)
        pq_make_ready();
    return status;
}

pq_status pq_finish(uint32_t flags, pq_status failure, pq_slot secret_slots, pq_address scratch_end)
{
    uint32_t raised = pq_wait() & flags;
    pq_state.completed_at = pq_engine_cycles_read();
    pq_cmd_wipe(0, 0, secret_slots - 1, AT_SCRATCH, scratch_end - AT_SCRATCH);
    pq_status status = raised ? failure : PQ_OK;
    bool faulted = pq_wait() & STATUS(ERROR);
    pq_engine_control_write(CONTROL(CLEAR_FLAGS));
    return faulted ? PQ_ENGINE_FAULT : status;
}

pq_status pq_discard(pq_status status, pq_address output, size_t size)
{
    const size_t room = PQ_MEMORY_BYTES - output; /* the error may be that it did not fit */
    pq_cmd_clear(0, output, as_length(size < room ? size : room));
    pq_wait();
    return status;
}

pq_slot pq_make_ready(void)
{
    if (pq_state.stream != STREAM_CLOSED) {
        pq_state.stream = STREAM_CLOSED;
        pq_finish(0, PQ_OK, 1, AT_FLOW);
    }
    return pq_state.ready_slots = pq_first_prepared_slot();
}

/* Finds each buffer's place in byte memory, and copies there the inputs that lie elsewhere. */
static pq_status stage(const pq_buffer buffers[4], pq_address places[4])
{
    for (unsigned i = 0; i < 4; i++) {
        const pq_buffer *buffer = &buffers[i];
        if (in_byte_memory(buffer->data)) {
            places[i] = address_of(buffer->data);
        } else if (buffer->data) {
            uint8_t *copy = pq_alloc(buffer->size);
            if (!copy)
                return PQ_NO_SPACE;
            if (buffer->role != OUTPUT)
                memcpy(copy, buffer->data, buffer->size);
            places[i] = address_of(copy);
        } else if (buffer->role == RANDOM) { /* never followed by one that could fail */
            places[i] = AT_RANDOM;
            if (!pq_draw(buffer->size))
                return PQ_UNSEEDED;
        } else {
            return PQ_BAD_ARGUMENT;
        }
    }
    return PQ_OK;
}

/* Copies out the outputs that lie elsewhere. A zeroize meanwhile leaves them all zeros. */
static pq_status deliver(const pq_buffer buffers[4], const pq_address places[4])
{
    for (unsigned i = 0; i < 4; i++) {
        if (buffers[i].role == OUTPUT && !in_byte_memory(buffers[i].data)) {
            memcpy((uint8_t *)buffers[i].data, PQ_BYTES + places[i], buffers[i].size);
            pq_state.completed_at = pq_cycles();
        }
    }
    if (!(pq_wait() & STATUS(ERROR)))
        return PQ_OK;
    for (unsigned i = 0; i < 4; i++)
        if (buffers[i].role == OUTPUT)
            memset((uint8_t *)buffers[i].data, 0, buffers[i].size);
    return PQ_ENGINE_FAULT;
}

pq_status pq_run_staged(pq_flow *flow, const parameters *set, const void *extra, pq_slot slots,
                        const pq_buffer buffers[4])
{
    REQUIRE(slots <= pq_state.ready_slots || slots <= pq_make_ready(), PQ_NO_SLOTS);
    uint8_t *const copies = pq_alloc(0);
    pq_address places[4] = {0};
    pq_wait(); /* the wipe of an earlier zeroize would erase the copies, and raise no error */
    pq_status status = stage(buffers, places);
    if (status == PQ_OK)
        status = flow(set, extra, places[0], places[1], places[2], places[3]);
    else
        pq_refuse(status);
    if (status == PQ_OK)
        status = deliver(buffers, places);
    pq_release(copies);
    return status;
}

void pq_absorb(pq_function function, pq_bytes bytes)
{
    if (in_byte_memory(bytes.data)) {
        pq_cmd_absorb(0, function, address_of(bytes.data), as_length(bytes.size), false);
        return;
    }
    while (bytes.size) {
        size_t size = bytes.size < PIECE_BYTES ? bytes.size : PIECE_BYTES;
        pq_wait(); /* for the last piece to be read */
        memcpy(PQ_BYTES + AT_PIECE, bytes.data, size);
        pq_cmd_absorb(0, function, AT_PIECE, size, false);
        pq_cmd_clear(0, AT_PIECE, size);
        bytes = (pq_bytes){bytes.data + size, bytes.size - size};
    }
}
