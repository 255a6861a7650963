/* The frame around each public call: bring buffers into byte memory, and wipe afterwards. */
#ifndef PQ_CALL_H
#define PQ_CALL_H

#include "engine.h"

typedef struct {
    uint8_t *data;
    size_t size;
    pq_address address;
} pq_output_buffer;

typedef enum { STREAM_CLOSED, STREAM_WRITING, STREAM_READING } pq_stream_state;

extern struct pq_call {
    pq_status refusal; /* the first reason found not to start */
    uint8_t *staged;   /* the first copy that this call made, if any */
    pq_output_buffer outputs[2];
    pq_stream_state stream;
    pq_slot first_prepared; /* slots from here up hold prepared keys */
    uint32_t completed_at;
} pq_call;

void pq_abandon_stream(void);
pq_address pq_stage(const uint8_t *data, size_t size, bool copy);
pq_address pq_draw(size_t size);

static inline void pq_begin(void)
{
    if (pq_call.stream != STREAM_CLOSED)
        pq_abandon_stream();
    pq_engine_control_write(CONTROL(CLEAR_FLAGS) | CONTROL(CLEAR_ERRORS));
}

static inline void pq_require(bool condition, pq_status otherwise)
{
    if (__builtin_expect(!condition, 0) && pq_call.refusal == PQ_OK)
        pq_call.refusal = otherwise;
}

static inline bool pq_in_byte_memory(const void *data)
{
    return (uintptr_t)data - (uintptr_t)PQ_BYTES < PQ_MEMORY_BYTES;
}

/* Where the engine finds an input, which must have the `expected` size. */
static inline pq_address pq_input(pq_bytes input, size_t expected, pq_status otherwise)
{
    pq_require(input.size == expected, otherwise);
    if (__builtin_expect(pq_in_byte_memory(input.data), 1))
        return input.data - PQ_BYTES;
    return pq_stage(input.data, input.size, true);
}

/* As pq_input(), or fresh random bytes for PQ_RANDOM. Those take a sponge, so ask for them last. */
static inline pq_address pq_coins(pq_bytes coins, size_t expected, pq_status otherwise)
{
    return coins.data || coins.size ? pq_input(coins, expected, otherwise) : pq_draw(expected);
}

/* Where the engine puts output number `index`. */
static inline pq_address pq_output(unsigned index, uint8_t *data, size_t size)
{
    pq_address address = __builtin_expect(pq_in_byte_memory(data), 1) ? (pq_address)(data - PQ_BYTES)
                                                                      : pq_stage(data, size, false);
    pq_call.outputs[index] = (pq_output_buffer){data, size, address};
    return address;
}

/* Whether the call can go ahead, using `slots` slots from 0. If not, return pq_refuse(). */
bool pq_slots_free(pq_slot slots);
static inline bool pq_may_start(pq_slot slots)
{
    return pq_call.refusal == PQ_OK && (slots <= pq_call.first_prepared || pq_slots_free(slots));
}

/* Ends a call that has issued no commands of its own. */
pq_status pq_refuse(void);

/* Waits for the engine, hands over the outputs, and wipes the first `secret_slots` slots and the
 * workspace up to `scratch_end`. Returns `failure` if one of `flags` is set. */
pq_status pq_finish(uint32_t flags, pq_status failure, pq_slot secret_slots, pq_address scratch_end);

/* Appends bytes from anywhere to the message in sponge 0. */
void pq_absorb(pq_function function, pq_bytes bytes);

#endif
