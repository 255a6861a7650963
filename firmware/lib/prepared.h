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

/* Finds room for `slots` polynomials, and has `expand` fill it: that flow gets the pq_key as
 * `extra`, and `encoded` as its first buffer. If it fails, the key is wiped. */
pq_status pq_prepare(pq_handle *handle, pq_scheme scheme, pq_key_kind kind, pq_slot slots,
                     pq_flow *expand, const parameters *set, pq_bytes encoded);

/* Whether `handle` names a key of this scheme and kind. It calls pq_begin() first, so that the key
 * cannot be zeroized unnoticed; go on with pq_continue(). */
bool pq_find(pq_key *key, const pq_handle *handle, pq_scheme scheme, pq_key_kind kind);

pq_slot pq_first_prepared_slot(void);

#endif
