/* The encryption of Zijlstra, Bigou and Tisserand for LWE, Ring-LWE and Module-LWE alike (their
 * Figures 1 and 2), and its Fujisaki-Okamoto transform (Figures 3 and 4). For the explorer only. */
#include "lwe.h"

enum { MESSAGE_BYTES = SQUARE_ENTRIES * LWE_MESSAGE_BITS / 8 };
enum { WIDE_BYTES = WIDE_ENTRIES * LWE_Q_BITS / 8 };
enum { SECRET_BYTES = WIDE_ENTRIES * PQ_COEFFICIENT_BITS / 8 };
enum { NONCES = 256 }; /* for each matrix of noise */

#define PUBLIC ((format){LWE_Q_BITS, false})
#define WHOLE ((format){PQ_COEFFICIENT_BITS, false})

enum {
    AT_SEEDS = GRANULES(AT_PAST_STAGE), /* those of A and the noise; or the noise's and the key's */
    AT_SECOND_SEED = AT_SEEDS + SEED_BYTES,
    AT_MESSAGE = GRANULES(AT_SEEDS + 2 * SEED_BYTES),
    AT_CIPHERTEXT = GRANULES(AT_MESSAGE + MESSAGE_BYTES + PACKED_BYTES(LWE_MESSAGE_BITS)),
    AT_END = AT_CIPHERTEXT + WIDE_BYTES + SQUARE_ENTRIES * LWE_Q_BITS / 8,
};
_Static_assert(AT_END <= PQ_WORKSPACE_BYTES, "it fits");

static inline void sample_noise(pq_slot matrix, unsigned entries, pq_address seed, unsigned number)
{
    pq_lwe_sample(matrix, entries, PQ_EXPERIMENTAL_NOISE, seed, number * NONCES);
}

static void sample_secret_and_error(pq_address seed)
{
    sample_noise(SECRET, WIDE_ENTRIES, seed, 0);
    pq_lwe_transform(SECRET);
    sample_noise(ERROR, WIDE_ENTRIES, seed, 1);
    pq_lwe_transform(ERROR);
    pq_lwe_hold_secret();
}

static pq_status finish(pq_address output, size_t size)
{
    return pq_keep_if_ok(pq_finish(0, PQ_OK, LWE_END_SLOT, AT_END), output, size);
}

/* The public key is B = S A^T + E and the seed of A. The secret one is S; for CCA, then the public
 * key and the rejection secret. */
pq_status pq_lwe_keygen(const parameters *set, const void *unused, pq_address pk, pq_address sk,
                        pq_address seed, pq_address none)
{
    pq_cmd_absorb(0, PQ_SHAKE256, seed, SEED_BYTES, false);
    pq_cmd_squeeze(0, PQ_SHAKE256, AT_SEEDS, 2 * SEED_BYTES);
    sample_secret_and_error(AT_SECOND_SEED);
    pq_matrix_pack(sk, SECRET, PQ_COMBINE_A, 0, WIDE_ENTRIES, WHOLE);
    pq_lwe_multiply_a(AT_SEEDS, true);
    pq_matrix_pack(pk, PRODUCT, PQ_COMBINE_SUM, ERROR, WIDE_ENTRIES, PUBLIC);
    pq_cmd_copy(0, pk + WIDE_BYTES, AT_SEEDS, SEED_BYTES);
    if (set->cca) {
        pq_cmd_copy(0, sk + SECRET_BYTES, pk, set->public_key_bytes);
        pq_cmd_copy(0, sk + set->secret_key_bytes - SEED_BYTES, seed + SEED_BYTES, SEED_BYTES);
    }
    return pq_keep_if_ok(finish(pk, set->public_key_bytes), sk, set->secret_key_bytes);
}

/* C1 = E1 A + E2, and then C2 = B E1^T + E3 + Encode(message). */
static void encrypt(pq_address c, pq_address pk, pq_address seed)
{
    sample_secret_and_error(seed);
    pq_matrix_unpack(KEY, pk, WIDE_ENTRIES, PUBLIC);
    sample_noise(SQUARE_ERROR, SQUARE_ENTRIES, seed, 2);
    pq_lwe_multiply_key(false);
    pq_lwe_encode(AT_MESSAGE);
    pq_matrix_pack(c + WIDE_BYTES, SQUARE, PQ_COMBINE_SUM, SQUARE_ERROR, SQUARE_ENTRIES, PUBLIC);
    pq_lwe_multiply_a(pk + WIDE_BYTES, false);
    pq_matrix_pack(c, PRODUCT, PQ_COMBINE_SUM, ERROR, WIDE_ENTRIES, PUBLIC);
}

/* Decode(C2 - S C1^T), at AT_MESSAGE. */
static void decrypt(pq_address c, pq_address sk)
{
    pq_matrix_unpack(SECRET, sk, WIDE_ENTRIES, WHOLE);
    pq_lwe_hold_secret();
    pq_matrix_unpack(KEY, c, WIDE_ENTRIES, PUBLIC);
    pq_matrix_unpack(SQUARE_ERROR, c + WIDE_BYTES, SQUARE_ENTRIES, PUBLIC);
    pq_lwe_multiply_key(true);
    pq_lwe_decode(AT_MESSAGE);
}

/* (r1, r2) = H(pk || message), and the ciphertext under r1. */
static void encrypt_with_derived_coins(const parameters *set, pq_address c, pq_address pk)
{
    pq_cmd_absorb(0, PQ_SHAKE256, pk, set->public_key_bytes, false);
    pq_cmd_absorb(0, PQ_SHAKE256, AT_MESSAGE, MESSAGE_BYTES, false);
    pq_cmd_squeeze(0, PQ_SHAKE256, AT_SEEDS, 2 * SEED_BYTES);
    encrypt(c, pk, AT_SEEDS);
}

/* K = G(c || r2). */
static void derive_key(const parameters *set, pq_address shared, pq_address c)
{
    pq_cmd_absorb(0, PQ_SHA3_256, c, set->ciphertext_bytes, false);
    pq_cmd_absorb(0, PQ_SHA3_256, AT_SECOND_SEED, SEED_BYTES, false);
    pq_cmd_squeeze(0, PQ_SHA3_256, shared, SEED_BYTES);
}

pq_status pq_lwe_encaps(const parameters *set, const void *unused, pq_address pk, pq_address c,
                        pq_address shared, pq_address coins)
{
    pq_cmd_copy(0, AT_MESSAGE, coins, MESSAGE_BYTES);
    if (set->cca) {
        encrypt_with_derived_coins(set, c, pk);
        derive_key(set, shared, c);
    } else {
        encrypt(c, pk, coins + MESSAGE_BYTES);
        pq_cmd_copy(0, shared, AT_MESSAGE, MESSAGE_BYTES);
    }
    return pq_keep_if_ok(finish(c, set->ciphertext_bytes), shared, KEM_SHARED_SECRET_BYTES(set));
}

/* A false ciphertext gets the rejection secret in place of r2. */
pq_status pq_lwe_decaps(const parameters *set, const void *unused, pq_address sk, pq_address c,
                        pq_address shared, pq_address none)
{
    decrypt(c, sk);
    if (set->cca) {
        encrypt_with_derived_coins(set, AT_CIPHERTEXT, sk + SECRET_BYTES);
        pq_cmd_compare(0, AT_CIPHERTEXT, c, set->ciphertext_bytes, true);
        pq_cmd_select(0, AT_SECOND_SEED, sk + set->secret_key_bytes - SEED_BYTES, SEED_BYTES);
        derive_key(set, shared, c);
    } else {
        pq_cmd_copy(0, shared, AT_MESSAGE, MESSAGE_BYTES);
    }
    return finish(shared, KEM_SHARED_SECRET_BYTES(set));
}
