/* NewHope 1.1, from round 2 of NIST's process.
 *
 * Its NTT takes its input in bit-reversed order and gives natural order, and the engine's does the
 * opposite; REVERSE goes between the two. Both inverse transforms give natural order. */
#include "encapsulation.h"

#define XOF PQ_SHAKE256

enum { SEED_BYTES = 32, Q_BITS = 14, HINT_BITS = 3, NOISE_BITS = 16, MOST_SLOTS = 4 };
enum { BLOCKS = PQ_N / 64, NOISE_BLOCK_BYTES = 64 * NOISE_BITS / 8 }; /* a hash gives 64 of a slot */
enum { UNIFORM_BLOCK_BYTES = 2 * 168 };                /* too few less often than once in 2^250 */
enum { KEY_SEED = 1, CPA_COINS = 2, CCA_MESSAGE = 4, CCA_COINS = 8 }; /* domain separators */

enum {
    AT_MESSAGE = AT_FLOW,
    AT_SHARED = AT_MESSAGE + 64, /* K, coins and d; in key generation the two seeds */
    AT_NOISE_SEED = AT_SHARED + SEED_BYTES,
    AT_HASH = AT_SHARED + 128,
    AT_BULK = AT_HASH + 64, /* the noise of one polynomial, or a ciphertext */
    AT_UNIFORM = AT_BULK + PQ_NEWHOPE1024_CCA_CIPHERTEXT_BYTES + 32, /* public, so never wiped */
};
_Static_assert(AT_UNIFORM + BLOCKS * MOST_SLOTS * 384 <= PQ_WORKSPACE_BYTES, "it fits");

enum { MESSAGE, S, E = S + MOST_SLOTS, V = E + MOST_SLOTS, A = V + MOST_SLOTS, B = A + MOST_SLOTS };
_Static_assert(B + MOST_SLOTS == NEWHOPE_SLOTS, "the slots that a call asks for");

enum { UNIFORM_SPONGE = PQ_SPONGES - 1 };

#define SLOTS (set->n / PQ_N)
#define RING (set->n == 512 ? PQ_RING_NEWHOPE512 : PQ_RING_NEWHOPE1024)
#define POLY_BYTES (SLOTS * PACKED_BYTES(Q_BITS))

static inline void hash(pq_address digest, unsigned size, pq_address bytes, unsigned length)
{
    pq_cmd_absorb(0, XOF, bytes, length, false);
    pq_cmd_squeeze(0, XOF, digest, size);
}

static inline void separate(unsigned domain)
{
    pq_cmd_absorb_word(0, XOF, domain, 1);
}

/* GenA, into A. */
static void sample_uniform(const parameters *set, pq_address seed)
{
    for (unsigned i = 0; i < BLOCKS * SLOTS; i++) {
        const pq_address bytes = AT_UNIFORM + i * 384;
        pq_cmd_absorb(UNIFORM_SPONGE, PQ_SHAKE128, seed, SEED_BYTES, false);
        pq_cmd_absorb_word(UNIFORM_SPONGE, PQ_SHAKE128, i, 1);
        pq_cmd_squeeze(UNIFORM_SPONGE, PQ_SHAKE128, bytes, UNIFORM_BLOCK_BYTES);
        pq_cmd_sieve(0, RING, A, SLOTS, bytes, UNIFORM_BLOCK_BYTES, PQ_RULE_UNIFORM, 0, i == 0, true);
    }
}

static void sample_noise(const parameters *set, pq_slot poly, unsigned nonce)
{
    for (unsigned i = 0; i < BLOCKS * SLOTS; i++) {
        const pq_address bytes = AT_BULK + i * NOISE_BLOCK_BYTES;
        pq_cmd_absorb(0, XOF, AT_NOISE_SEED, SEED_BYTES, false);
        pq_cmd_absorb_word(0, XOF, nonce | i << 8, 2);
        pq_cmd_squeeze(0, XOF, bytes, NOISE_BLOCK_BYTES);
    }
    times(SLOTS);
    pq_cmd_unpack_binomial(0, RING, poly, AT_BULK, NOISE_BITS);
}

/* NewHope's NTT of fresh noise, in the engine's order. */
static void sample_transformed(const parameters *set, pq_slot poly, unsigned nonce)
{
    sample_noise(set, poly, nonce);
    pq_cmd_reverse(0, RING, poly, poly);
    pq_cmd_ntt(FORWARD, RING, poly, poly);
}

static void multiply(const parameters *set, pq_slot product, pq_slot a, pq_slot b)
{
    for (unsigned i = 0; i < SLOTS; i++)
        pq_cmd_dot(0, RING, product + i, a + i, b + i, 1);
}

static inline void unpack(const parameters *set, pq_slot poly, pq_address bytes)
{
    times(SLOTS);
    pq_cmd_unpack(0, RING, poly, bytes, Q_BITS);
}

/* The seed is that of the key pair, and for CCA then the rejection secret. */
pq_status pq_newhope_keygen(const parameters *set, const void *unused, pq_address pk, pq_address sk,
                            pq_address seed, pq_address none)
{
    separate(KEY_SEED);
    hash(AT_SHARED, 2 * SEED_BYTES, seed, SEED_BYTES);
    sample_transformed(set, S, 0);
    sample_transformed(set, E, 1);
    pq_cmd_reverse(0, RING, S, S);
    pq_cmd_reverse(0, RING, E, E);
    times(SLOTS);
    pq_cmd_pack(0, RING, S, 0, PQ_COMBINE_A, sk, Q_BITS);
    pq_cmd_copy(0, pk + POLY_BYTES, AT_SHARED, SEED_BYTES);
    sample_uniform(set, AT_SHARED);
    multiply(set, V, A, S);
    times(SLOTS);
    pq_cmd_pack(0, RING, V, E, PQ_COMBINE_SUM, pk, Q_BITS);
    if (set->cca) {
        const pq_address z = sk + set->secret_key_bytes - SEED_BYTES;
        pq_cmd_copy(0, z, seed + SEED_BYTES, SEED_BYTES);
        pq_cmd_copy(0, sk + POLY_BYTES, pk, set->public_key_bytes);
        hash(z - SEED_BYTES, SEED_BYTES, pk, set->public_key_bytes);
    }

    pq_status status = pq_finish(0, PQ_OK, NEWHOPE_SLOTS, AT_UNIFORM);
    status = pq_keep_if_ok(status, pk, set->public_key_bytes);
    return pq_keep_if_ok(status, sk, set->secret_key_bytes);
}

/* Encrypts AT_MESSAGE with the coins at AT_NOISE_SEED. A coefficient of q or more in the key sets
 * OUT_OF_RANGE. */
static void encrypt(const parameters *set, pq_address c, pq_address pk)
{
    unpack(set, B, pk);
    pq_cmd_reverse(0, RING, B, B);
    pq_cmd_decompress(0, RING, MESSAGE, AT_MESSAGE, 1); /* (q + 1) / 2, so it is subtracted */
    sample_transformed(set, S, 0);
    sample_transformed(set, E, 1);
    multiply(set, B, B, S);
    pq_cmd_inverse_ntt(INVERSE, RING, B, B);
    sample_uniform(set, pk + POLY_BYTES);
    pq_cmd_reverse(0, RING, A, A);
    sample_noise(set, V, 2);
    multiply(set, A, A, S);
    times(SLOTS);
    pq_cmd_add(0, RING, A, A, E);
    pq_cmd_reverse(0, RING, A, A);
    for (unsigned i = 0; i < SLOTS; i++)
        pq_cmd_subtract(0, RING, V + i, V + i, MESSAGE);
    times(SLOTS);
    pq_cmd_compress(0, RING, B, V, PQ_COMBINE_SUM, c + POLY_BYTES, HINT_BITS);
    times(SLOTS);
    pq_cmd_pack(0, RING, A, 0, PQ_COMBINE_A, c, Q_BITS);
}

/* The CCA transform: (K, coins, d) from the message and the key's hash; d ends the ciphertext. */
static void encrypt_with_derived_coins(const parameters *set, pq_address c, pq_address pk,
                                       pq_address key_hash)
{
    separate(CCA_COINS);
    pq_cmd_absorb(0, XOF, AT_MESSAGE, SEED_BYTES, false);
    hash(AT_SHARED, 3 * SEED_BYTES, key_hash, SEED_BYTES);
    encrypt(set, c, pk);
    pq_cmd_copy(0, c + set->ciphertext_bytes - SEED_BYTES, AT_NOISE_SEED + SEED_BYTES, SEED_BYTES);
}

/* From K and the ciphertext's hash. */
static inline void derive_key(pq_address shared)
{
    pq_cmd_absorb(0, XOF, AT_SHARED, SEED_BYTES, false);
    hash(shared, SEED_BYTES, AT_HASH, SEED_BYTES);
}

pq_status pq_newhope_encaps(const parameters *set, const void *unused, pq_address pk, pq_address c,
                            pq_address shared, pq_address coins)
{
    if (set->cca) {
        separate(CCA_MESSAGE);
        hash(AT_MESSAGE, SEED_BYTES, coins, SEED_BYTES);
        hash(AT_HASH, SEED_BYTES, pk, set->public_key_bytes);
        encrypt_with_derived_coins(set, c, pk, AT_HASH);
        hash(AT_HASH, SEED_BYTES, c, set->ciphertext_bytes);
        derive_key(shared);
    } else {
        separate(CPA_COINS);
        hash(AT_MESSAGE, SEED_BYTES, coins, SEED_BYTES);
        pq_cmd_squeeze(0, XOF, AT_NOISE_SEED, SEED_BYTES);
        hash(shared, SEED_BYTES, AT_MESSAGE, SEED_BYTES);
        encrypt(set, c, pk);
    }
    pq_status status = pq_finish(STATUS(OUT_OF_RANGE), PQ_MODULUS_CHECK, NEWHOPE_SLOTS, AT_UNIFORM);
    return pq_keep_if_ok(pq_keep_if_ok(status, shared, SEED_BYTES), c, set->ciphertext_bytes);
}

/* The secret key is s-hat, and for CCA then pk, its hash and the rejection secret. */
pq_status pq_newhope_decaps(const parameters *set, const void *unused, pq_address sk, pq_address c,
                            pq_address shared, pq_address none)
{
    const pq_address pk = sk + POLY_BYTES, z = sk + set->secret_key_bytes - SEED_BYTES;

    unpack(set, S, sk);
    if (set->cca) {
        hash(AT_HASH, SEED_BYTES, pk, set->public_key_bytes);
        pq_cmd_compare(0, AT_HASH, z - SEED_BYTES, SEED_BYTES, false);
    }
    const uint32_t faults = pq_wait(); /* a ciphertext out of range is only a false one */
    unpack(set, E, c);
    multiply(set, E, E, S);
    pq_cmd_reverse(0, RING, E, E);
    pq_cmd_inverse_ntt(INVERSE, RING, E, E);
    times(SLOTS);
    pq_cmd_decompress(0, RING, V, c + POLY_BYTES, HINT_BITS);
    times(SLOTS);
    pq_cmd_subtract(0, RING, E, E, V);
    pq_cmd_vote(0, RING, MESSAGE, E);
    pq_cmd_pack(0, RING, MESSAGE, 0, PQ_COMBINE_A, AT_MESSAGE, 1);

    if (set->cca) {
        hash(AT_HASH, SEED_BYTES, c, set->ciphertext_bytes);
        encrypt_with_derived_coins(set, AT_BULK, pk, z - SEED_BYTES);
        pq_cmd_compare(0, AT_BULK, c, set->ciphertext_bytes, true);
        pq_cmd_select(0, AT_SHARED, z, SEED_BYTES);
        derive_key(shared);
    } else {
        hash(shared, SEED_BYTES, AT_MESSAGE, SEED_BYTES);
    }
    const pq_status cause = faults & STATUS(DIFFERS) ? PQ_HASH_CHECK : PQ_SECRET_KEY_RANGE;
    const uint32_t flags = faults & (STATUS(DIFFERS) | STATUS(OUT_OF_RANGE));
    return pq_keep_if_ok(pq_finish(flags, cause, NEWHOPE_SLOTS, AT_UNIFORM), shared, SEED_BYTES);
}
