/* ML-DSA verification: FIPS 204, Algorithm 8.
 *
 * An expanded key is k rows of l + 1 polynomials: a row of A-hat, then NTT(-t1 2^d). With NTT(c)
 * after z-hat, one dot product gives each row of w'.
 */
#include "dsa.h"

#define Z_SLOTS(set) 0
#define CHALLENGE_SLOT(set) ((set)->l)
#define W_SLOTS(set) ((set)->l + 1)
#define HINT_SLOTS(set) (W_SLOTS(set) + (set)->k)
#define WORK_SLOTS(set) (HINT_SLOTS(set) + (set)->k)
#define KEY_SLOTS(set) ((set)->k * ((set)->l + 1))

static void hash_public_key(const parameters *set, pq_address tr, pq_address pk)
{
    pq_cmd_absorb(0, H, pk, set->public_key_bytes, false);
    pq_cmd_squeeze(0, H, tr, DIGEST_BYTES);
}

/* Sponge 0 is busy with tr and mu for about as long as the others take over the first row. */
static unsigned sample_row(const parameters *set, pq_slot key, pq_address pk, unsigned row,
                           unsigned sponge)
{
    return pq_dsa_sample_row(set, key + row * (set->l + 1), pk, row, sponge, row == 0);
}

static void expand_t1(const parameters *set, pq_slot key, pq_address pk)
{
    pq_address t1 = pk + SEED_BYTES;
    for (pq_slot slot = key + set->l; slot < key + KEY_SLOTS(set); slot += set->l + 1) {
        pq_cmd_unpack_high(0, RING, slot, t1, T1_WIDTH);
        pq_cmd_ntt(FORWARD, RING, slot, slot);
        t1 += PACKED_BYTES(T1_WIDTH);
    }
}

/* Algorithm 27, but for the hints; the bound on z; and the transforms of z and c. */
static void decode_response(const parameters *set, pq_address signature)
{
    const unsigned width = z_width(set);
    pq_address bytes = signature + set->commitment_bytes;
    for (unsigned j = 0; j < set->l; j++, bytes += PACKED_BYTES(width)) {
        pq_slot z = W_SLOTS(set) + j; /* free until the first row; no set has l > k */
        pq_cmd_unpack_centred(0, RING, z, bytes, width, set->log_gamma1);
        pq_cmd_ntt(FORWARD, RING, Z_SLOTS(set) + j, z);
        pq_cmd_check_norm(0, RING, z, 0, PQ_COMBINE_A, PQ_ROUND_CENTRE,
                          (1u << set->log_gamma1) - set->beta);
    }
    pq_cmd_ntt(FORWARD, RING, CHALLENGE_SLOT(set), CHALLENGE_SLOT(set));
}

/* Row `i` of w1'. */
static void recover_row(const parameters *set, pq_slot key, pq_address signature, unsigned i)
{
    const pq_slot w = W_SLOTS(set) + i, hints = HINT_SLOTS(set) + i;
    const pq_address encoded = signature + set->signature_bytes - set->omega - set->k;
    pq_cmd_unpack_hints(0, hints, encoded, set->omega, i, i == set->k - 1);
    pq_cmd_dot(multiplier_for(i), RING, w, key + i * (set->l + 1), Z_SLOTS(set), set->l + 1);
    pq_cmd_inverse_ntt(INVERSE, RING, w, w);
    pq_cmd_use_hints(0, RING, w, hints, decomposition(set), AT_W1 + i * PACKED_BYTES(set->w1_width),
                     set->w1_width);
}

static pq_status conclude(const parameters *set, pq_address signature)
{
    pq_dsa_hash_commitment(set, AT_COMMITMENT_HASH);
    pq_cmd_compare(0, AT_COMMITMENT_HASH, signature, set->commitment_bytes, false);
    uint32_t faults = STATUS(DIFFERS) | STATUS(REJECTED) | STATUS(BAD_HINTS);
    return pq_finish(faults, PQ_BAD_SIGNATURE, 1, AT_W1);
}

pq_status pq_dsa_verify(pq_scheme scheme, pq_bytes public_key, const pq_message *message,
                        pq_bytes signature)
{
    const parameters *set = begin(scheme);
    const pq_slot key = WORK_SLOTS(set);
    const pq_address pk = pq_input(public_key, set->public_key_bytes, PQ_PUBLIC_KEY_LENGTH);
    pq_dsa_check_message(message);
    const pq_address sigma = pq_input(signature, set->signature_bytes, PQ_BAD_SIGNATURE);
    if (!pq_may_start(key + KEY_SLOTS(set)))
        return pq_refuse();

    unsigned sponge = next_sponge(0, 1);
    sample_challenge(set, sponge, CHALLENGE_SLOT(set), sigma);
    sponge = sample_row(set, key, pk, 0, next_sponge(sponge, 1));
    if (message->format != PQ_FORMAT_MU)
        hash_public_key(set, AT_PRIVATE_SEED, pk);
    decode_response(set, sigma);
    pq_dsa_represent(AT_PRIVATE_SEED, message);
    sponge = sample_row(set, key, pk, 1, sponge);
    expand_t1(set, key, pk);
    for (unsigned i = 0; i < set->k; i++) {
        if (i + 2 < set->k)
            sponge = sample_row(set, key, pk, i + 2, sponge);
        recover_row(set, key, sigma, i);
    }
    return conclude(set, sigma);
}

pq_status pq_dsa_verify_prepared(pq_scheme scheme, const pq_handle *public_key,
                                 const pq_message *message, pq_bytes signature)
{
    const parameters *set = begin(scheme);
    const pq_key key = pq_find(public_key, scheme, PUBLIC_KEY);
    pq_dsa_check_message(message);
    const pq_address sigma = pq_input(signature, set->signature_bytes, PQ_BAD_SIGNATURE);
    if (!pq_may_start(WORK_SLOTS(set)))
        return pq_refuse();

    sample_challenge(set, next_sponge(0, 1), CHALLENGE_SLOT(set), sigma);
    decode_response(set, sigma);
    pq_dsa_represent(key.digest, message);
    for (unsigned i = 0; i < set->k; i++)
        recover_row(set, key.slots, sigma, i);
    return conclude(set, sigma);
}

pq_status pq_dsa_prepare_public(pq_scheme scheme, pq_handle *handle, pq_bytes public_key)
{
    const parameters *set = begin(scheme);
    const pq_address pk = pq_input(public_key, set->public_key_bytes, PQ_PUBLIC_KEY_LENGTH);
    pq_key key;
    if (!pq_reserve(&key, scheme, PUBLIC_KEY, KEY_SLOTS(set), pk, public_key.size))
        return pq_refuse();
    hash_public_key(set, key.digest, pk);
    expand_t1(set, key.slots, pk);
    for (unsigned i = 0, sponge = next_sponge(0, 1); i < set->k; i++)
        sponge = sample_row(set, key.slots, pk, i, sponge);
    return pq_keep(handle, 0, PQ_OK, AT_FLOW);
}
