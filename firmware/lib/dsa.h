/* ML-DSA (FIPS 204): what key generation, signing and verification share. */
#ifndef PQ_DSA_H
#define PQ_DSA_H

#include "prepared.h"

struct parameters SIGNATURE_MEMBERS;
extern const parameters pq_dsa_sets[SIGNATURE_ROWS];

#define FIND_SET(scheme) FIND_IN(pq_dsa_sets, SIGNATURE_ROWS, ML_DSA_FIRST_ID, scheme)
#define H PQ_SHAKE256

enum {
    RING = PQ_RING_DSA,
    SEED_BYTES = 32,
    DIGEST_BYTES = 64, /* tr, mu, rho' and rho'' */
    T1_WIDTH = 10,
    T0_WIDTH = 13,
    /* A secret key is rho || K || tr || s1 || s2 || t0. */
    SK_K = SEED_BYTES,
    SK_TR = SK_K + SEED_BYTES,
    SK_S1 = SK_TR + DIGEST_BYTES,
};

enum {
    AT_MU = AT_FLOW,
    AT_PRIVATE_SEED = AT_MU + DIGEST_BYTES,              /* rho' or rho''; in verification, tr */
    AT_COMMITMENT_HASH = AT_PRIVATE_SEED + DIGEST_BYTES, /* c-tilde, of two attempts */
    AT_W1 = AT_COMMITMENT_HASH + 2 * DIGEST_BYTES,
};
_Static_assert(AT_W1 + 8 * PACKED_BYTES(4) <= PQ_WORKSPACE_BYTES, "ML-DSA-87's w1 fits");

static inline pq_rounding decomposition(const parameters *set)
{
    return set->gamma2_divisor == 88 ? PQ_ROUND_GAMMA2_88 : PQ_ROUND_GAMMA2_32;
}

static inline unsigned log_eta(const parameters *set)
{
    return set->eta / 2; /* eta is 2 or 4 */
}

static inline unsigned z_width(const parameters *set)
{
    return set->log_gamma1 + 1;
}

static inline uint32_t z_bound(const parameters *set)
{
    return (1u << set->log_gamma1) - set->beta;
}

static inline pq_address hints_in(const parameters *set, pq_address signature)
{
    return signature + set->signature_bytes - set->omega - set->k;
}

/* A row of ExpandA (Algorithm 32), when repeated l times. */
static inline void sample_row(pq_slot slot, pq_address rho, unsigned row)
{
    pq_cmd_sample(0, slot, PQ_UNIFORM_DSA, PQ_SHAKE128, rho, 4, row << 8, 2);
}

/* Rows `first` up to `end`, `stride` slots apart. */
static inline void sample_rows(pq_slot matrix, unsigned stride, pq_address rho, unsigned l,
                               unsigned first, unsigned end)
{
    for (unsigned i = first; i < end; i++) {
        spread(l);
        sample_row(matrix + i * stride, rho, i);
    }
}

/* c-tilde = H(mu || w1Encode(w1)). Each polynomial is absorbed once it is packed. */
static inline void hash_commitment(const parameters *set, pq_address hash)
{
    pq_cmd_absorb(0, H, AT_MU, DIGEST_BYTES, false);
    times(set->k);
    pq_cmd_absorb(0, H, AT_W1, PACKED_BYTES(set->w1_width), false);
    pq_cmd_squeeze(0, H, hash, set->commitment_bytes);
}

/* Algorithm 29. */
static inline void sample_challenge(const parameters *set, pq_slot slot, pq_address hash)
{
    pq_cmd_sample(0, slot, PQ_CHALLENGE, H, hash, set->commitment_bytes / 8, set->tau, 0);
}

/* The message, and the key if it is a prepared one: a flow's `extra`. */
typedef struct {
    const pq_message *message;
    const pq_key *prepared;
} dsa_job;

/* For the formats other than PQ_FORMAT_PURE. */
static inline pq_status check_format(const pq_message *message)
{
    const pq_bytes data = message->data;
    if (message->format == PQ_FORMAT_PREHASH) { /* a DER OID, and then at least 224 bits */
        bool whole = data.size > 2 && data.data[0] == 0x06 && data.size >= 2u + data.data[1] + 28;
        return whole ? PQ_OK : PQ_BAD_ARGUMENT;
    }
    if ((unsigned)message->format > PQ_FORMAT_MU || message->context.size)
        return PQ_BAD_ARGUMENT;
    return message->format == PQ_FORMAT_MU && data.size != DIGEST_BYTES ? PQ_MU_LENGTH : PQ_OK;
}

#define REQUIRE_MESSAGE(message)                                                                   \
    do {                                                                                           \
        REQUIRE((message)->context.size <= 255, PQ_CONTEXT_LENGTH);                                \
        if (__builtin_expect((message)->format != PQ_FORMAT_PURE, 0)) {                            \
            pq_status fault = check_format(message);                                               \
            REQUIRE(fault == PQ_OK, fault);                                                        \
        }                                                                                          \
    } while (0)

/* Puts mu at AT_MU. It may use AT_PIECE, which AT_W1 overlaps. */
void pq_dsa_represent(pq_address tr, const pq_message *message);

#endif
