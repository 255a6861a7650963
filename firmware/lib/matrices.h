/* Matrices, each as a run of slots that hold its entries in order. */
#ifndef PQ_MATRICES_H
#define PQ_MATRICES_H

#include "encapsulation.h"

#if PQ_USES_FRODO
#define RING PQ_RING_FRODO
#else
#define RING 0
#endif

enum { NBAR = 8 }; /* the matrix unit's rows */

/* One packed slot passes through here. */
enum { AT_STAGE = AT_FLOW, AT_PAST_STAGE = AT_STAGE + PACKED_BYTES(PQ_COEFFICIENT_BITS) };

static inline unsigned slots_for(unsigned entries)
{
    return (entries + PQ_N - 1) / PQ_N;
}

/* How entries lie in bytes: `width` bits each, with the most significant first if `big`. */
typedef struct {
    unsigned width;
    bool big;
} format;

/* Fills whole slots, so it reads up to a slot's worth past the last entry. */
void pq_matrix_unpack(pq_slot matrix, pq_address bytes, unsigned entries, format form);

/* Writes exactly `entries` of a, or of a combined with b. */
void pq_matrix_pack(pq_address bytes, pq_slot a, pq_combine combine, pq_slot b, unsigned entries,
                    format form);

/* To and from the matrix unit, which holds eight rows of `columns`. */
void pq_matrix_load(pq_slot matrix, unsigned columns, bool transposed);
void pq_matrix_store(pq_slot matrix, unsigned columns, bool transposed);

/* For one of 8 x 8. */
static inline void transpose(pq_slot square)
{
    pq_matrix_load(square, NBAR, false);
    pq_matrix_store(square, NBAR, true);
}

/* a = a +- b for one slot, in an engine that has no multiplier to do it. */
void pq_matrix_accumulate(pq_slot a, pq_combine combine, pq_slot b);

#endif
