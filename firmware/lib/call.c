#include "call.h"

#include <string.h>

struct pq_call pq_call;

static pq_address first_free;

static void clear(pq_address address, size_t size)
{
    pq_cmd_clear(0, address, size);
}

void pq_init(void)
{
    pq_engine_control_write(CONTROL(ZEROIZE));
    pq_call = (struct pq_call){.first_prepared = PQ_SLOTS};
    first_free = PQ_WORKSPACE_BYTES;
    pq_wait();
}

uint32_t pq_cycles(void)
{
    return pq_engine_cycles_read();
}

uint32_t pq_completed_at(void)
{
    return pq_call.completed_at;
}

uint8_t *pq_alloc(size_t size)
{
    if (size > PQ_MEMORY_BYTES - first_free)
        return NULL;
    uint8_t *buffer = PQ_BYTES + first_free;
    first_free += size + -size % PQ_BUFFER_ALIGNMENT;
    return buffer;
}

void pq_release(uint8_t *buffer)
{
    pq_address address = (uintptr_t)buffer - (uintptr_t)PQ_BYTES;
    if (address < PQ_WORKSPACE_BYTES || address >= first_free)
        return;
    clear(address, first_free - address);
    first_free = address;
    pq_wait();
}

pq_address pq_stage(const uint8_t *data, size_t size, bool copy)
{
    pq_require(data != NULL, PQ_BAD_ARGUMENT);
    if (pq_call.refusal != PQ_OK)
        return 0;
    uint8_t *buffer = pq_alloc(size);
    pq_require(buffer != NULL, PQ_NO_SPACE);
    if (!buffer)
        return 0;
    if (!pq_call.staged)
        pq_call.staged = buffer;
    if (copy)
        memcpy(buffer, data, size);
    return buffer - PQ_BYTES;
}

void pq_absorb(pq_function function, pq_bytes bytes)
{
    if (pq_in_byte_memory(bytes.data)) {
        pq_cmd_absorb(0, function, bytes.data - PQ_BYTES, bytes.size, false);
        return;
    }
    while (bytes.size) {
        size_t size = bytes.size < PIECE_BYTES ? bytes.size : PIECE_BYTES;
        pq_wait(); /* for the last piece to be read */
        memcpy(PQ_BYTES + AT_PIECE, bytes.data, size);
        pq_cmd_absorb(0, function, AT_PIECE, size, false);
        clear(AT_PIECE, size);
        bytes = (pq_bytes){bytes.data + size, bytes.size - size};
    }
}

static void wipe(pq_slot slots, pq_address scratch_end)
{
    pq_cmd_wipe(0, 0, slots - 1, AT_SCRATCH, scratch_end - AT_SCRATCH);
    for (unsigned i = 0; i < 2; i++)
        pq_call.outputs[i].size = 0;
    pq_release(pq_call.staged);
    pq_call.staged = NULL;
    pq_call.refusal = PQ_OK;
    pq_wait();
    pq_engine_control_write(CONTROL(CLEAR_FLAGS));
}

void pq_abandon_stream(void)
{
    pq_call.stream = STREAM_CLOSED;
    wipe(1, AT_FLOW);
}

pq_status pq_refuse(void)
{
    pq_status status = pq_call.refusal;
    pq_call.completed_at = pq_cycles();
    wipe(1, AT_FLOW);
    return status;
}

pq_status pq_finish(uint32_t flags, pq_status failure, pq_slot secret_slots, pq_address scratch_end)
{
    uint32_t raised = pq_wait() & (flags | STATUS(ERROR));
    if (__builtin_expect(raised || pq_call.staged, 0)) {
        for (const pq_output_buffer *out = pq_call.outputs; out < pq_call.outputs + 2; out++) {
            if (raised)
                clear(out->address, out->size);
            else if (!pq_in_byte_memory(out->data))
                memcpy(out->data, PQ_BYTES + out->address, out->size);
        }
    }
    pq_call.completed_at = pq_cycles();
    wipe(secret_slots, scratch_end);
    return raised & STATUS(ERROR) ? PQ_ENGINE_FAULT : raised ? failure : PQ_OK;
}
