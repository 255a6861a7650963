/* The frame around each public call: bring buffers into byte memory, and wipe afterwards.
 *
 * Code that has left the instruction cache runs at about three cycles an instruction, and every one
 * before the first command counts in full. So the common case, with all buffers in byte memory, is
 * a few inline comparisons and a jump; all else is out of line.
 */
#ifndef PQ_CALL_H
#define PQ_CALL_H

#include "engine.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define REQUIRE(condition, otherwise)                                                              \
    do {                                                                                           \
        if (__builtin_expect(!(condition), 0))                                                     \
            return pq_refuse(otherwise);                                                           \
    } while (0)

/* Declares `set`, the scheme's row in the table of a `kind`: KEM or SIGNATURE. */
#define FIND_IN(table, kind, scheme)                                                               \
    REQUIRE((size_t)(scheme) - kind##_FIRST_ID < kind##_ROWS, PQ_UNKNOWN_SCHEME);                  \
    const parameters *set = &table[(scheme) - kind##_FIRST_ID];                                    \
    REQUIRE(!kind##_HAS_GAPS || set->id, PQ_UNKNOWN_SCHEME)

typedef enum { STREAM_CLOSED, STREAM_WRITING, STREAM_READING } pq_stream_state;

extern struct pq_state {
    pq_slot ready_slots; /* how many a call may use without more ado; 0 while a stream is open */
    pq_stream_state stream;
    uint32_t completed_at;
} pq_state;

typedef enum { UNUSED, INPUT, OUTPUT, RANDOM } pq_role;

typedef struct {
    const uint8_t *data;
    uint16_t size;
    uint16_t role;
} pq_buffer;

#define IN(bytes) ((pq_buffer){(bytes).data, (bytes).size, INPUT})
#define OUT(data, size) ((pq_buffer){data, size, OUTPUT})
#define COINS(bytes, size) ((pq_buffer){(bytes).data, size, RANDOM}) /* or PQ_RANDOM */
#define NO_BUFFER ((pq_buffer){PQ_BYTES, 0, UNUSED})

static inline bool are_coins(pq_bytes coins, size_t size)
{
    return coins.size == (coins.data ? size : 0);
}

/* Each family defines this for itself; the frame only passes it on. */
typedef struct parameters parameters;

/* An operation on up to four buffers in byte memory. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
typedef pq_status pq_flow(const parameters *set, const void *extra, pq_address first,
                          pq_address second, pq_address third, pq_address fourth);

pq_status pq_run_staged(pq_flow *flow, const parameters *set, const void *extra, pq_slot slots,
                        const pq_buffer buffers[4]);

/* From here on, a zeroize or an illegal command fails the call. */
static inline void pq_begin(void)
{
    pq_engine_control_write(CONTROL(CLEAR_FLAGS) | CONTROL(CLEAR_ERRORS));
}

/* After pq_begin(), runs a flow that needs the first `slots` slots, and ends in pq_finish(). */
ALWAYS_INLINE pq_status pq_continue(pq_flow *flow, const parameters *set, const void *extra,
                                    pq_slot slots, pq_buffer first, pq_buffer second,
                                    pq_buffer third, pq_buffer fourth)
{
    const pq_address a = address_of(first.data), b = address_of(second.data);
    const pq_address c = address_of(third.data), d = address_of(fourth.data);
    if (__builtin_expect((a | b | c | d) >= PQ_MEMORY_BYTES || slots > pq_state.ready_slots, 0))
        return pq_run_staged(flow, set, extra, slots, (pq_buffer[]){first, second, third, fourth});
    return flow(set, extra, a, b, c, d);
}

#define pq_run(...) (pq_begin(), pq_continue(__VA_ARGS__))

/* Ends a call that has issued no commands. */
pq_status pq_refuse(pq_status status);

/* Waits for the engine; then wipes the units, the first `secret_slots` slots and the workspace up
 * to `scratch_end`. Returns `failure` if one of `flags` is set. */
pq_status pq_finish(uint32_t flags, pq_status failure, pq_slot secret_slots,
                    pq_address scratch_end);

/* Passes on a flow's status, and clears one of its outputs if that is an error. */
pq_status pq_discard(pq_status status, pq_address output, size_t size);
static inline pq_status pq_keep_if_ok(pq_status status, pq_address output, size_t size)
{
    return __builtin_expect(status == PQ_OK, 1) ? PQ_OK : pq_discard(status, output, size);
}

/* Ends any stream, and returns how many slots lie below the prepared keys. */
pq_slot pq_make_ready(void);

/* A size as a command's `length`. One too large for the field stays too large for byte memory, so
 * that the engine refuses it. */
static inline uint32_t as_length(size_t size)
{
    return size < UINT16_MAX ? size : UINT16_MAX;
}

/* Appends bytes from anywhere to the message in sponge 0. */
void pq_absorb(pq_function function, pq_bytes bytes);

/* Queues `size` (up to PQ_RANDOM_BYTES) bytes from the generator for AT_RANDOM, if it has been seeded. */
bool pq_draw(size_t size);

#endif
