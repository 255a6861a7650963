/* Keys kept expanded in the top of polynomial memory. */
#ifndef PQ_PREPARED_H
#define PQ_PREPARED_H

#include "call.h"

/* A key as the flows use it, whether prepared or expanded for one call. */
typedef struct {
    pq_slot slots;     /* the first of its polynomials */
    pq_address digest; /* H(ek), or tr */
    pq_address secret; /* z, or K */
} pq_key;

typedef enum { PUBLIC_KEY = 1, SECRET_KEY = 2, EITHER_KEY = PUBLIC_KEY | SECRET_KEY } pq_key_kind;

/* Finds room for a key of `slots` polynomials, whose `size` encoded bytes lie at `encoded`. The
 * flow then expands it into `key` and returns pq_keep(). On false, it returns pq_refuse(). */
bool pq_reserve(pq_key *key, pq_scheme scheme, pq_key_kind kind, pq_slot slots, pq_address encoded,
                size_t size);

/* As pq_finish(), for the key last reserved; if it fails, the key is wiped. */
pq_status pq_keep(pq_handle *handle, uint32_t flags, pq_status failure, pq_address scratch_end);

/* The key that `handle` names. If there is none, the call will be refused. */
pq_key pq_find(const pq_handle *handle, pq_scheme scheme, pq_key_kind kind);

#endif
