/* The explorer's generic scheme: what its one flow needs of either kind of arithmetic.
 *
 * Its parameters are constants of the build. A matrix lies in consecutive slots, row after row. */
#ifndef PQ_LWE_H
#define PQ_LWE_H

#include "matrices.h"

enum { N = LWE_N, M = LWE_M, K = LWE_K, WIDE_ENTRIES = M * K * N, SQUARE_ENTRIES = M * M * N };
enum { SEED_BYTES = 32 };

/* m x k, and m x m. */
enum { SECRET = LWE_SECRET_SLOT, ERROR = LWE_ERROR_SLOT, PRODUCT = LWE_PRODUCT_SLOT };
enum { KEY = LWE_KEY_SLOT }; /* which may be PRODUCT itself */
enum { SQUARE = LWE_SQUARE_SLOT, SQUARE_ERROR = LWE_SQUARE_ERROR_SLOT, MESSAGE = LWE_MESSAGE_SLOT };

/* Fills the slots of `entries` from the seed, with a nonce for each from `nonce` on. */
void pq_lwe_sample(pq_slot first, unsigned entries, pq_distribution distribution, pq_address seed,
                   unsigned nonce);

/* Brings an m x k matrix into the form that products take and give. */
void pq_lwe_transform(pq_slot matrix);

/* Makes SECRET the small factor of the next products. */
void pq_lwe_hold_secret(void);

/* SQUARE = X SECRET^T for an X in KEY, or its transpose; in plain form. */
void pq_lwe_multiply_key(bool transposed);

/* PRODUCT = SECRET A, or SECRET A^T. This is the last product with that SECRET. */
void pq_lwe_multiply_a(pq_address seed, bool transposed);

/* Adds the encoding of a message to SQUARE_ERROR. */
void pq_lwe_encode(pq_address message);

/* Writes whole slots' worth of the message in SQUARE_ERROR - SQUARE. */
void pq_lwe_decode(pq_address message);

#endif
