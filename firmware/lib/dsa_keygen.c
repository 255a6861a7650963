/* ML-DSA key generation: FIPS 204, Algorithm 6. */
#include "dsa.h"

static inline void sample_secret(const parameters *set, unsigned sponge, pq_slot slot)
{
    pq_distribution bounded = set->eta == 2 ? PQ_BOUNDED_2 : PQ_BOUNDED_4;
    pq_cmd_sample(sponge, slot, bounded, H, AT_PRIVATE_SEED, 8, slot, 2); /* Algorithm 33 */
}

static inline void pack_secret(const parameters *set, pq_address sk, pq_slot slot)
{
    pq_address address = sk + SK_S1 + slot * PACKED_BYTES(set->eta_width);
    pq_cmd_pack_low(0, RING, slot, 0, PQ_COMBINE_A, PQ_ROUND_CENTRE, address, set->eta_width,
                    log_eta(set));
}

pq_status pq_dsa_keygen(pq_scheme scheme, uint8_t *public_key, uint8_t *secret_key, pq_bytes seed)
{
    const parameters *set = begin(scheme);
    const unsigned k = set->k, l = set->l;
    /* s1 and s2 come first, so that a slot's number is its nonce and its place in the key. */
    const pq_slot s2 = l, s1_hat = s2 + k, product = s1_hat + l, a = product + k;
    const pq_address pk = pq_output(0, public_key, set->public_key_bytes);
    const pq_address sk = pq_output(1, secret_key, set->secret_key_bytes);
    const pq_address xi = pq_coins(seed, SEED_BYTES, PQ_SEED_LENGTH);
    if (!pq_may_start(a + k * l))
        return pq_refuse();

    const pq_address rho = AT_MU;
    pq_cmd_absorb(0, H, xi, SEED_BYTES, false);
    pq_cmd_absorb_word(0, H, k | l << 8, 2);
    pq_cmd_squeeze(0, H, rho, SEED_BYTES);
    pq_cmd_squeeze(0, H, AT_PRIVATE_SEED, DIGEST_BYTES);
    pq_cmd_squeeze(0, H, sk + SK_K, SEED_BYTES);

    unsigned sponge = 0;
    for (pq_slot s1 = 0; s1 < l; s1++, sponge = next_sponge(sponge, 0)) {
        sample_secret(set, sponge, s1);
        pq_cmd_ntt(FORWARD, RING, s1_hat + s1, s1);
        pack_secret(set, sk, s1);
    }
    pq_cmd_copy(0, pk, rho, SEED_BYTES);
    pq_cmd_copy(0, sk, rho, SEED_BYTES);

    const pq_address t1 = pk + SEED_BYTES;
    const pq_address t0 = sk + set->secret_key_bytes - k * PACKED_BYTES(T0_WIDTH);
    for (unsigned i = 0; i < k; i++) {
        sponge = pq_dsa_sample_row(set, a + i * l, rho, i, sponge, 0);
        sample_secret(set, sponge, s2 + i);
        sponge = next_sponge(sponge, 0);
        pq_cmd_dot(multiplier_for(i), RING, product + i, a + i * l, s1_hat, l);
        pq_cmd_inverse_ntt(INVERSE, RING, product + i, product + i);
        pack_secret(set, sk, s2 + i);
        pq_cmd_pack_high(0, RING, product + i, s2 + i, PQ_COMBINE_SUM, PQ_ROUND_POWER2,
                         t1 + i * PACKED_BYTES(T1_WIDTH), T1_WIDTH);
        pq_cmd_pack_low(0, RING, product + i, s2 + i, PQ_COMBINE_SUM, PQ_ROUND_POWER2,
                        t0 + i * PACKED_BYTES(T0_WIDTH), T0_WIDTH, T0_WIDTH - 1);
    }

    /* tr = H(pk), a polynomial at a time, so that only the last is waited for. */
    pq_cmd_absorb(sponge, H, rho, SEED_BYTES, false);
    for (unsigned i = 0; i < k; i++)
        pq_cmd_absorb(sponge, H, t1 + i * PACKED_BYTES(T1_WIDTH), PACKED_BYTES(T1_WIDTH), false);
    pq_cmd_squeeze(sponge, H, sk + SK_TR, DIGEST_BYTES);
    return pq_finish(0, PQ_OK, a, AT_COMMITMENT_HASH);
}
