/* FrodoKEM's matrices, each as a run of slots that hold its entries in order, mod 2^16. */
#ifndef PQ_FRODO_MATRICES_H
#define PQ_FRODO_MATRICES_H

#include "encapsulation.h"

enum { RING = PQ_RING_FRODO, NBAR = 8, ENTRY_BITS = 16, SLOT_BYTES = PACKED_BYTES(ENTRY_BITS) };

enum {
    AT_MESSAGE = AT_FLOW,
    AT_KEY_HASH = AT_MESSAGE + 128, /* Decode writes a whole slot's worth, at up to four bits */
    AT_SECRETS = AT_KEY_HASH + 64,  /* seed_SE, then k */
    AT_STAGE = AT_SECRETS + 128,    /* one packed slot */
    /* Aligned, or each slot's worth would share a granule with the next, and hold it up. */
    AT_BULK = (AT_STAGE + SLOT_BYTES + PQ_GRANULE_BYTES - 1) / PQ_GRANULE_BYTES * PQ_GRANULE_BYTES,
};
_Static_assert(AT_BULK + 2 * NBAR * (1344 + NBAR) <= AT_PIECE, "the largest matrix fits");

static inline unsigned slots_for(unsigned entries)
{
    return (entries + PQ_N - 1) / PQ_N;
}

/* How entries lie in bytes: `width` bits each, with the most significant first if `big`. */
typedef struct {
    unsigned width;
    bool big;
} format;

#define PLAIN ((format){ENTRY_BITS, false})
#define PACKED(set) ((format){(set)->log_q, true})

/* Fills whole slots, so it reads up to a slot's worth past the last entry. */
void pq_frodo_unpack(pq_slot matrix, pq_address bytes, unsigned entries, format form);

/* Writes exactly `entries` of a, or of a combined with b. */
void pq_frodo_pack(pq_address bytes, pq_slot a, pq_combine combine, pq_slot b, unsigned entries,
                   format form);

/* Frodo.SampleMatrix, on the next output of sponge 0. It passes through AT_BULK. */
void pq_frodo_sample(const parameters *set, pq_function function, pq_slot matrix, unsigned entries);

/* To and from the matrix unit, which holds eight rows of `columns`. */
void pq_frodo_load(pq_slot matrix, unsigned columns, bool transposed);
void pq_frodo_store(pq_slot matrix, unsigned columns, bool transposed);

#endif
