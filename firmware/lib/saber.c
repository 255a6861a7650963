/* Saber, as in round 3 of NIST's process. Algorithm numbers are those of Roy and Basso, "High-speed
 * Instruction-set Coprocessor for Lattice-based Key Encapsulation Mechanism".
 *
 * Values mod p are kept at the top of their 13 bits, so one multiplier serves both moduli. */
#include "encapsulation.h"

#define F PQ_SHA3_256
#define G PQ_SHA3_512
#define XOF PQ_SHAKE128

enum { RING = PQ_RING_SABER, SEED_BYTES = 32, MOST_K = 4 };
enum { Q_BITS = 13, P_BITS = 10, DROPPED = Q_BITS - P_BITS, H1 = 1 << (DROPPED - 1) };
enum { Q_BYTES = PACKED_BYTES(Q_BITS), P_BYTES = PACKED_BYTES(P_BITS) };

enum {
    AT_MESSAGE = AT_FLOW,
    AT_SHARED = AT_MESSAGE + 64, /* G's output: K-hat, then r; in key generation, A's seed */
    AT_NOISE_SEED = AT_SHARED + SEED_BYTES,
    AT_HASH = AT_SHARED + 64, /* of the public key, and then of the ciphertext */
    AT_NOISE = AT_HASH + 64,
    AT_CIPHERTEXT = AT_NOISE + MOST_K * PACKED_BYTES(6),
    AT_MATRIX = AT_CIPHERTEXT + PQ_FIRESABER_CIPHERTEXT_BYTES, /* public, so never wiped */
};
_Static_assert(AT_MATRIX + MOST_K * MOST_K * Q_BYTES <= PQ_WORKSPACE_BYTES, "it fits");

/* The matrix has the public vector b as one more row. */
enum { S = 0, PRODUCTS = MOST_K, MESSAGE = PRODUCTS + MOST_K + 1, HINT, MATRIX };
_Static_assert(MATRIX + MOST_K * (MOST_K + 1) == SABER_SLOTS, "the slots that a call asks for");

enum { MATRIX_SPONGE = PQ_SPONGES - 1 }; /* A is one stream, which no other hash may interrupt */

static inline void hash(pq_address digest, pq_address bytes, unsigned size)
{
    pq_cmd_absorb(0, F, bytes, size, false);
    pq_cmd_squeeze(0, F, digest, SEED_BYTES);
}

/* Likewise, but `head` bytes go in while the rest is being made, if they share no granule. */
static inline void hash_early(pq_address digest, pq_address bytes, unsigned head, unsigned size)
{
    pq_cmd_absorb(0, F, bytes, head, false);
    hash(digest, bytes + head, size - head);
}

static void sample_secret(const parameters *set, pq_address seed)
{
    pq_cmd_absorb(0, XOF, seed, SEED_BYTES, false);
    times(set->k);
    pq_cmd_squeeze(0, XOF, AT_NOISE, PACKED_BYTES(set->mu));
    times(set->k);
    pq_cmd_unpack_binomial(0, RING, S, AT_NOISE, set->mu);
}

/* The bytes of A, a polynomial to a command so that each can be unpacked as it comes. */
static inline void squeeze_matrix(unsigned k, pq_address seed)
{
    pq_cmd_absorb(MATRIX_SPONGE, XOF, seed, SEED_BYTES, false);
    times(k * k);
    pq_cmd_squeeze(MATRIX_SPONGE, XOF, AT_MATRIX, Q_BYTES);
}

static inline void unpack_mod_p(pq_slot slot, pq_address bytes, unsigned k)
{
    times(k);
    pq_cmd_unpack_shifted(0, RING, slot, bytes, P_BITS, DROPPED);
}

static inline void unpack_public_key(unsigned k, pq_address pk)
{
    times(k * k);
    pq_cmd_unpack(0, RING, MATRIX, AT_MATRIX, Q_BITS);
    unpack_mod_p(MATRIX + k * k, pk, k);
}

/* The first `rows` rows of the matrix times s; and k of them, rounded to p, at `bytes`. */
static inline void multiply_and_round(unsigned k, unsigned rows, pq_address bytes)
{
    times(rows);
    pq_cmd_convolve(0, PRODUCTS, MATRIX, S, k);
    times(k);
    pq_cmd_pack_shifted(0, RING, PRODUCTS, 0, PQ_COMBINE_A, bytes, P_BITS, DROPPED, H1);
}

/* (K-hat, r) = G(m || F(pk)), and s' from r. */
static void derive_secrets(const parameters *set, pq_address key_hash)
{
    pq_cmd_absorb(0, G, AT_MESSAGE, SEED_BYTES, false);
    pq_cmd_absorb(0, G, key_hash, SEED_BYTES, false);
    pq_cmd_squeeze(0, G, AT_SHARED, 2 * SEED_BYTES);
    sample_secret(set, AT_NOISE_SEED);
}

/* Algorithm 2, once the matrix and s' are on their way. */
static void encrypt(const parameters *set, pq_address c)
{
    const unsigned k = set->k;
    multiply_and_round(k, k + 1, c);
    pq_cmd_unpack_shifted(0, RING, MESSAGE, AT_MESSAGE, 1, Q_BITS - 1);
    pq_cmd_pack_shifted(0, RING, PRODUCTS + k, MESSAGE, PQ_COMBINE_DIFFERENCE, c + k * P_BYTES,
                        set->dv, Q_BITS - set->dv, H1 << DROPPED);
}

/* K = F(K-hat || F(c)). */
static inline void derive_key(pq_address shared)
{
    pq_cmd_absorb(0, F, AT_SHARED, SEED_BYTES, false);
    hash(shared, AT_HASH, SEED_BYTES);
}

/* Algorithms 4 and 1. The seed is A's, which is hashed first, then s's, then z. */
pq_status pq_saber_keygen(const parameters *set, const void *unused, pq_address pk, pq_address sk,
                          pq_address seed, pq_address none)
{
    const unsigned k = set->k;
    const pq_address pk_in_sk = sk + k * Q_BYTES, z = sk + set->secret_key_bytes - SEED_BYTES;

    pq_cmd_absorb(MATRIX_SPONGE, XOF, seed, SEED_BYTES, false);
    pq_cmd_squeeze(MATRIX_SPONGE, XOF, AT_SHARED, SEED_BYTES);
    sample_secret(set, seed + SEED_BYTES);
    squeeze_matrix(k, AT_SHARED);
    for (unsigned row = 0; row < k; row++)
        for (unsigned column = 0; column < k; column++) /* transposed */
            pq_cmd_unpack(0, RING, MATRIX + column * k + row,
                          AT_MATRIX + (row * k + column) * Q_BYTES, Q_BITS);
    times(k);
    pq_cmd_pack(0, RING, S, 0, PQ_COMBINE_A, sk, Q_BITS);
    pq_cmd_copy(0, pk + k * P_BYTES, AT_SHARED, SEED_BYTES);
    pq_cmd_copy(0, z, seed + 2 * SEED_BYTES, SEED_BYTES);
    multiply_and_round(k, k, pk);
    const unsigned early = (k - 1) * P_BYTES - PQ_GRANULE_BYTES;
    pq_cmd_copy(0, pk_in_sk, pk, early);
    pq_cmd_copy(0, pk_in_sk + early, pk + early, set->public_key_bytes - early);
    hash_early(z - SEED_BYTES, pk, early, set->public_key_bytes);

    pq_status status = pq_finish(0, PQ_OK, MESSAGE, AT_CIPHERTEXT);
    status = pq_keep_if_ok(status, pk, set->public_key_bytes);
    return pq_keep_if_ok(status, sk, set->secret_key_bytes);
}

/* Algorithm 5. The coins are hashed to give m. */
pq_status pq_saber_encaps(const parameters *set, const void *unused, pq_address pk, pq_address c,
                          pq_address shared, pq_address coins)
{
    const unsigned k = set->k;
    hash(AT_HASH, pk, set->public_key_bytes);
    hash(AT_MESSAGE, coins, SEED_BYTES);
    derive_secrets(set, AT_HASH);
    squeeze_matrix(k, pk + k * P_BYTES);
    unpack_public_key(k, pk);
    encrypt(set, c);
    hash_early(AT_HASH, c, k * P_BYTES - PQ_GRANULE_BYTES, set->ciphertext_bytes);
    derive_key(shared);

    pq_status status = pq_finish(0, PQ_OK, HINT, AT_CIPHERTEXT);
    return pq_keep_if_ok(pq_keep_if_ok(status, shared, SEED_BYTES), c, set->ciphertext_bytes);
}

/* Algorithms 6 and 3. The secret key is s || pk || F(pk) || z. */
pq_status pq_saber_decaps(const parameters *set, const void *unused, pq_address sk, pq_address c,
                          pq_address shared, pq_address none)
{
    const unsigned k = set->k, below_hint = Q_BITS - set->dv, b_bytes = k * P_BYTES;
    const pq_address pk = sk + k * Q_BYTES, z = sk + set->secret_key_bytes - SEED_BYTES;
    const unsigned h2 = (1 << (Q_BITS - 2)) - (1 << (below_hint - 1)) + (H1 << DROPPED);

    unpack_mod_p(PRODUCTS, c, k);
    times(k);
    pq_cmd_unpack(0, RING, S, sk, Q_BITS);
    pq_cmd_convolve(0, MESSAGE, PRODUCTS, S, k);
    pq_cmd_unpack_shifted(0, RING, HINT, c + b_bytes, set->dv, below_hint);
    pq_cmd_pack_shifted(0, RING, MESSAGE, HINT, PQ_COMBINE_DIFFERENCE, AT_MESSAGE, 1, Q_BITS - 1, h2);

    squeeze_matrix(k, pk + b_bytes);
    unpack_public_key(k, pk);
    derive_secrets(set, z - SEED_BYTES);
    encrypt(set, AT_CIPHERTEXT);
    hash(AT_HASH, c, set->ciphertext_bytes);
    pq_cmd_compare(0, AT_CIPHERTEXT, c, b_bytes, true);
    pq_cmd_compare(0, AT_CIPHERTEXT + b_bytes, c + b_bytes, PACKED_BYTES(set->dv), true);
    pq_cmd_select(0, AT_SHARED, z, SEED_BYTES);
    derive_key(shared);

    pq_status status =
        pq_finish(STATUS(OUT_OF_RANGE), PQ_SECRET_KEY_RANGE, MATRIX + k * (k + 1), AT_MATRIX);
    return pq_keep_if_ok(status, shared, SEED_BYTES);
}
