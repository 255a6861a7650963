/* ML-DSA (FIPS 204): what key generation, signing and verification share. */
#ifndef PQ_DSA_H
#define PQ_DSA_H

#include "prepared.h"

#define H PQ_SHAKE256

typedef ml_dsa_parameters parameters;
extern const parameters pq_dsa_sets[3];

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
    AT_PRIVATE_SEED = AT_MU + DIGEST_BYTES, /* rho' or rho''; in verification, tr */
    AT_COMMITMENT_HASH = AT_PRIVATE_SEED + DIGEST_BYTES, /* c-tilde, of two attempts */
    AT_W1 = AT_COMMITMENT_HASH + 2 * DIGEST_BYTES,
};
_Static_assert(AT_W1 + 8 * PACKED_BYTES(4) <= PQ_WORKSPACE_BYTES, "ML-DSA-87's w1 fits");

/* The call is refused if the build lacks the set, and meanwhile works with the first. */
static inline const parameters *begin(pq_scheme scheme)
{
    size_t index = scheme - ML_DSA_FIRST_ID;
    bool known = index < sizeof pq_dsa_sets / sizeof *pq_dsa_sets;
    pq_begin();
    pq_require(known, PQ_UNKNOWN_SCHEME);
    return &pq_dsa_sets[known ? index : 0];
}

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

/* Row `row` of ExpandA (Algorithm 32), over the sponges from `sponge` on; returns the next one. */
unsigned pq_dsa_sample_row(const parameters *set, pq_slot slot, pq_address rho, unsigned row,
                           unsigned sponge, unsigned first_sponge);

/* c-tilde = H(mu || w1Encode(w1)), each polynomial absorbed as soon as it has been packed. */
void pq_dsa_hash_commitment(const parameters *set, pq_address hash);

/* Algorithm 29. */
static inline void sample_challenge(const parameters *set, unsigned sponge, pq_slot slot,
                                    pq_address hash)
{
    pq_cmd_sample(sponge, slot, PQ_CHALLENGE, H, hash, set->commitment_bytes / 8, set->tau, 0);
}

/* Arranges for the call to be refused if the message is malformed. */
void pq_dsa_check_message(const pq_message *message);

/* Puts mu at AT_MU. */
void pq_dsa_represent(pq_address tr, const pq_message *message);

#endif
