/* ML-KEM: FIPS 203. Commands are issued in the standard's order, except that work for different
 * units is interleaved, so that the longest chain of each flow starts first. */
#include "prepared.h"

typedef ml_kem_parameters parameters;
static const parameters sets[] = ML_KEM_PARAMETERS;

enum {
    RING = PQ_RING_KEM,
    SEED_BYTES = 32,
    KEY_WIDTH = 12,
    POLY_BYTES = PACKED_BYTES(KEY_WIDTH),
    G = PQ_SHA3_512,
    H = PQ_SHA3_256,
    J = PQ_SHAKE256,
};

enum {
    AT_MESSAGE = AT_RANDOM,
    AT_SHARED = AT_FLOW, /* G's output: K, then r; in key generation rho, then sigma */
    AT_NOISE_SEED = AT_SHARED + SEED_BYTES,
    AT_KEY_HASH = AT_SHARED + 64,
    AT_REJECTION_KEY = AT_KEY_HASH + 64,
    AT_CIPHERTEXT = AT_REJECTION_KEY + 64,
};
_Static_assert(AT_CIPHERTEXT + PQ_ML_KEM_1024_CIPHERTEXT_BYTES <= PQ_WORKSPACE_BYTES, "it fits");

/* Encryption works in slots 0 to WORK_SLOTS. An expanded key is s-hat if it is secret, and then
 * the matrix: the k rows of A-hat transposed, and t-hat as one more row. */
#define Y_SLOTS(k) 0
#define ERROR_SLOTS(k) (k) /* e1, then e2 */
#define MU_SLOT(k) (2 * (k) + 1)
#define U_SLOTS(k) (2 * (k) + 2) /* u, then v */
#define WORK_SLOTS(k) (3 * (k) + 3)
#define MATRIX_SLOTS(k) ((k) * (k) + (k))

/* The call is refused if the build lacks the set, and meanwhile works with the first. */
static inline const parameters *begin(pq_scheme scheme)
{
    size_t index = scheme - ML_KEM_FIRST_ID;
    bool known = index < sizeof sets / sizeof *sets;
    pq_begin();
    pq_require(known, PQ_UNKNOWN_SCHEME);
    return &sets[known ? index : 0];
}

static inline void hash_public_key(const parameters *set, pq_address digest, pq_address ek)
{
    pq_cmd_absorb(0, H, ek, set->public_key_bytes, false);
    pq_cmd_squeeze(0, H, digest, SEED_BYTES);
}

/* `count` polynomials by Algorithm 8, from PRF(seed, N) for N = `nonce` and up. */
static unsigned sample_noise(pq_slot slot, unsigned nonce, unsigned count, unsigned eta,
                             unsigned sponge)
{
    pq_distribution binomial = eta == 2 ? PQ_BINOMIAL_2 : PQ_BINOMIAL_3;
    for (unsigned i = 0; i < count; i++, sponge = next_sponge(sponge, 0))
        pq_cmd_sample(sponge, slot + i, binomial, PQ_SHAKE256, AT_NOISE_SEED, 4, nonce + i, 1);
    return sponge;
}

/* One row of A-hat or of its transpose, by Algorithm 7. */
static unsigned sample_row(pq_slot slot, pq_address rho, unsigned k, unsigned nonce, unsigned step,
                           unsigned sponge, unsigned first_sponge)
{
    for (pq_slot end = slot + k; slot < end; slot++, nonce += step) {
        pq_cmd_sample(sponge, slot, PQ_UNIFORM_KEM, PQ_SHAKE128, rho, 4, nonce, 2);
        sponge = next_sponge(sponge, first_sponge);
    }
    return sponge;
}

static void transform(pq_slot slot, unsigned count)
{
    for (pq_slot end = slot + count; slot < end; slot++)
        pq_cmd_ntt(FORWARD, RING, slot, slot);
}

static void decode_vector(pq_slot slot, pq_address bytes, unsigned k)
{
    for (pq_slot end = slot + k; slot < end; slot++, bytes += POLY_BYTES)
        pq_cmd_unpack(0, RING, slot, bytes, KEY_WIDTH);
}

/* The matrix of an encapsulation key, and how much of it has been asked for. */
typedef struct {
    pq_slot slots;
    pq_address rho;
    unsigned rows;
} matrix;

/* Samples rows up to `rows`. While sponge 0 is on the critical path, `first_sponge` is 1. */
static unsigned expand_rows(matrix *a, unsigned k, unsigned rows, unsigned sponge,
                            unsigned first_sponge)
{
    for (; a->rows < rows; a->rows++)
        sponge = sample_row(a->slots + a->rows * k, a->rho, k, a->rows, 1 << 8, sponge, first_sponge);
    return sponge;
}

/* Algorithm 14, lines 2 to 8, as far as `rows`. A coefficient of q or more sets OUT_OF_RANGE. */
static matrix expand_public_key(unsigned k, pq_slot slots, pq_address ek, unsigned rows)
{
    matrix a = {slots, ek + k * POLY_BYTES, 0};
    expand_rows(&a, k, rows, next_sponge(0, 1), 1);
    decode_vector(slots + k * k, ek, k);
    return a;
}

/* Algorithm 14, with r at AT_NOISE_SEED. */
static void encrypt(const parameters *set, pq_address c, matrix a, pq_address m)
{
    const unsigned k = set->k;
    unsigned sponge = sample_noise(Y_SLOTS(k), 0, k, set->eta1, 0);
    transform(Y_SLOTS(k), k);
    sponge = expand_rows(&a, k, k, sponge, 0);
    sample_noise(ERROR_SLOTS(k), k, k + 1, 2, sponge);
    pq_cmd_decompress(0, RING, MU_SLOT(k), m, 1);

    for (unsigned i = 0; i <= k; i++) {
        pq_slot u = U_SLOTS(k) + i, error = ERROR_SLOTS(k) + i;
        unsigned width = i < k ? set->du : set->dv;
        pq_cmd_dot(multiplier_for(i), RING, u, a.slots + i * k, Y_SLOTS(k), k);
        pq_cmd_inverse_ntt(INVERSE, RING, u, u);
        if (i == k)
            pq_cmd_add(multiplier_for(i + 1), RING, error, error, MU_SLOT(k));
        pq_cmd_compress(0, RING, u, error, PQ_COMBINE_SUM, c, width);
        c += PACKED_BYTES(width);
    }
}

/* Algorithm 15, lines 1 to 4, and the transform of u. */
static void decode_ciphertext(const parameters *set, pq_address c)
{
    const unsigned k = set->k;
    for (pq_slot u = U_SLOTS(k); u < U_SLOTS(k) + k; u++, c += PACKED_BYTES(set->du)) {
        pq_cmd_decompress(0, RING, u, c, set->du);
        pq_cmd_ntt(FORWARD, RING, u, u);
    }
}

/* (K, r) = G(m || h). */
static inline void derive_secrets(pq_address m, pq_address key_hash)
{
    pq_cmd_absorb(0, G, m, SEED_BYTES, false);
    pq_cmd_absorb(0, G, key_hash, SEED_BYTES, false);
    pq_cmd_squeeze(0, G, AT_SHARED, 2 * SEED_BYTES);
}

/* Algorithm 18, once the ciphertext has been decoded and the key expanded. */
static pq_status decapsulate(const parameters *set, pq_address shared, pq_key key, pq_address c,
                             pq_slot secret_slots)
{
    const unsigned k = set->k, u_bytes = PACKED_BYTES(set->du);
    const pq_slot v = U_SLOTS(k) + k, w = MU_SLOT(k);

    pq_cmd_dot(0, RING, w, key.slots, U_SLOTS(k), k); /* Algorithm 15, lines 6 and 7 */
    pq_cmd_inverse_ntt(INVERSE, RING, w, w);
    pq_cmd_decompress(0, RING, v, c + k * u_bytes, set->dv);
    pq_cmd_compress(0, RING, v, w, PQ_COMBINE_DIFFERENCE, AT_MESSAGE, 1);

    pq_cmd_absorb(0, J, key.secret, SEED_BYTES, false);
    pq_cmd_absorb(0, J, c, set->ciphertext_bytes, false);
    pq_cmd_squeeze(0, J, AT_REJECTION_KEY, SEED_BYTES);
    derive_secrets(AT_MESSAGE, key.digest);
    encrypt(set, AT_CIPHERTEXT, (matrix){.slots = key.slots + k, .rows = k}, AT_MESSAGE);

    /* A polynomial at a time, so that only the last one's comparison is waited for. */
    for (unsigned i = 0, offset = 0; i <= k; i++, offset += u_bytes)
        pq_cmd_compare(0, AT_CIPHERTEXT + offset, c + offset,
                       i < k ? u_bytes : PACKED_BYTES(set->dv), true);
    pq_cmd_select(0, AT_SHARED, AT_REJECTION_KEY, SEED_BYTES);
    pq_cmd_copy(0, shared, AT_SHARED, SEED_BYTES);
    return pq_finish(STATUS(DIFFERS), PQ_HASH_CHECK, secret_slots,
                     AT_CIPHERTEXT + set->ciphertext_bytes);
}

/* A decapsulation key is dk_PKE || ek || H(ek) || z. */
static inline pq_key parts_of_secret_key(const parameters *set, pq_slot slots, pq_address dk)
{
    pq_address z = dk + set->secret_key_bytes - SEED_BYTES;
    return (pq_key){slots, z - SEED_BYTES, z};
}

/* Section 7.3: sets DIFFERS on failure. */
static void check_key_hash(const parameters *set, pq_address dk)
{
    hash_public_key(set, AT_KEY_HASH, dk + set->k * POLY_BYTES);
    pq_cmd_compare(0, AT_KEY_HASH, parts_of_secret_key(set, 0, dk).digest, SEED_BYTES, false);
}

static void expand_secret_key(const parameters *set, pq_slot slots, pq_address dk)
{
    const unsigned k = set->k;
    decode_vector(slots, dk, k);
    check_key_hash(set, dk);
    expand_public_key(k, slots + k, dk + k * POLY_BYTES, k);
}

/* Algorithms 16 and 13. */
pq_status pq_kem_keygen(pq_scheme scheme, uint8_t *public_key, uint8_t *secret_key, pq_bytes seed)
{
    const parameters *set = begin(scheme);
    const unsigned k = set->k;
    const pq_slot s = 0, e = k, product = 2 * k, a = 3 * k;
    const pq_address ek = pq_output(0, public_key, set->public_key_bytes);
    const pq_address dk = pq_output(1, secret_key, set->secret_key_bytes);
    const pq_address d = pq_coins(seed, 2 * SEED_BYTES, PQ_SEED_LENGTH);
    if (!pq_may_start(a + k * k))
        return pq_refuse();

    pq_cmd_absorb(0, G, d, SEED_BYTES, false);
    pq_cmd_absorb_word(0, G, k, 1);
    pq_cmd_squeeze(0, G, AT_SHARED, 2 * SEED_BYTES);
    unsigned sponge = sample_noise(s, 0, 2 * k, set->eta1, 0); /* s and e */
    transform(s, 2 * k);
    for (unsigned i = 0; i < k; i++) {
        sponge = sample_row(a + i * k, AT_SHARED, k, i << 8, 1, sponge, 0);
        pq_cmd_dot(multiplier_for(i), RING, product + i, a + i * k, s, k);
        pq_cmd_pack(0, RING, s + i, 0, PQ_COMBINE_A, dk + i * POLY_BYTES, KEY_WIDTH);
    }

    const pq_key parts = parts_of_secret_key(set, 0, dk);
    const pq_address ek_in_dk = dk + k * POLY_BYTES;
    pq_cmd_copy(0, ek + k * POLY_BYTES, AT_SHARED, SEED_BYTES);
    pq_cmd_copy(0, ek_in_dk + k * POLY_BYTES, AT_SHARED, SEED_BYTES);
    pq_cmd_copy(0, parts.secret, d + SEED_BYTES, SEED_BYTES);
    for (unsigned i = 0; i < k; i++)
        pq_cmd_pack(0, RING, product + i, e + i, PQ_COMBINE_SUM, ek + i * POLY_BYTES, KEY_WIDTH);
    for (unsigned offset = 0; offset < k * POLY_BYTES; offset += POLY_BYTES) {
        pq_cmd_absorb(0, H, ek + offset, POLY_BYTES, false);
        pq_cmd_copy(0, ek_in_dk + offset, ek + offset, POLY_BYTES);
    }
    pq_cmd_absorb(0, H, AT_SHARED, SEED_BYTES, false);
    pq_cmd_squeeze(0, H, parts.digest, SEED_BYTES);
    return pq_finish(0, PQ_OK, a, AT_KEY_HASH);
}

/* Algorithm 17, once K and r are on their way. */
static pq_status encapsulate(const parameters *set, pq_address c, pq_address shared, matrix a,
                             pq_address m)
{
    encrypt(set, c, a, m);
    pq_cmd_copy(0, shared, AT_SHARED, SEED_BYTES);
    return pq_finish(STATUS(OUT_OF_RANGE), PQ_MODULUS_CHECK, WORK_SLOTS(set->k), AT_REJECTION_KEY);
}

pq_status pq_kem_encaps(pq_scheme scheme, uint8_t *ciphertext, uint8_t *shared_secret,
                        pq_bytes public_key, pq_bytes coins)
{
    const parameters *set = begin(scheme);
    const unsigned k = set->k;
    const pq_address ek = pq_input(public_key, set->public_key_bytes, PQ_PUBLIC_KEY_LENGTH);
    const pq_address c = pq_output(0, ciphertext, set->ciphertext_bytes);
    const pq_address shared = pq_output(1, shared_secret, SEED_BYTES);
    const pq_address m = pq_coins(coins, SEED_BYTES, PQ_COINS_LENGTH);
    if (!pq_may_start(WORK_SLOTS(k) + MATRIX_SLOTS(k)))
        return pq_refuse();

    hash_public_key(set, AT_KEY_HASH, ek);
    /* Meanwhile each other sponge has time for about a row. */
    matrix a = expand_public_key(k, WORK_SLOTS(k), ek, PQ_SPONGES - 1 < k ? PQ_SPONGES - 1 : k);
    derive_secrets(m, AT_KEY_HASH);
    return encapsulate(set, c, shared, a, m);
}

pq_status pq_kem_encaps_prepared(pq_scheme scheme, uint8_t *ciphertext, uint8_t *shared_secret,
                                 const pq_handle *public_key, pq_bytes coins)
{
    const parameters *set = begin(scheme);
    const pq_key key = pq_find(public_key, scheme, PUBLIC_KEY);
    const pq_address c = pq_output(0, ciphertext, set->ciphertext_bytes);
    const pq_address shared = pq_output(1, shared_secret, SEED_BYTES);
    const pq_address m = pq_coins(coins, SEED_BYTES, PQ_COINS_LENGTH);
    if (!pq_may_start(WORK_SLOTS(set->k)))
        return pq_refuse();

    derive_secrets(m, key.digest);
    return encapsulate(set, c, shared, (matrix){.slots = key.slots, .rows = set->k}, m);
}

pq_status pq_kem_decaps(pq_scheme scheme, uint8_t *shared_secret, pq_bytes secret_key,
                        pq_bytes ciphertext)
{
    const parameters *set = begin(scheme);
    const unsigned k = set->k;
    const pq_address dk = pq_input(secret_key, set->secret_key_bytes, PQ_SECRET_KEY_LENGTH);
    const pq_address c = pq_input(ciphertext, set->ciphertext_bytes, PQ_CIPHERTEXT_LENGTH);
    const pq_address shared = pq_output(0, shared_secret, SEED_BYTES);
    if (!pq_may_start(WORK_SLOTS(k) + k + MATRIX_SLOTS(k)))
        return pq_refuse();

    decode_ciphertext(set, c);
    expand_secret_key(set, WORK_SLOTS(k), dk);
    pq_key key = parts_of_secret_key(set, WORK_SLOTS(k), dk);
    return decapsulate(set, shared, key, c, WORK_SLOTS(k) + k);
}

pq_status pq_kem_decaps_prepared(pq_scheme scheme, uint8_t *shared_secret,
                                 const pq_handle *secret_key, pq_bytes ciphertext)
{
    const parameters *set = begin(scheme);
    const pq_key key = pq_find(secret_key, scheme, SECRET_KEY);
    const pq_address c = pq_input(ciphertext, set->ciphertext_bytes, PQ_CIPHERTEXT_LENGTH);
    const pq_address shared = pq_output(0, shared_secret, SEED_BYTES);
    if (!pq_may_start(WORK_SLOTS(set->k)))
        return pq_refuse();

    decode_ciphertext(set, c);
    return decapsulate(set, shared, key, c, WORK_SLOTS(set->k));
}

pq_status pq_kem_check_public_key(pq_scheme scheme, pq_bytes public_key)
{
    const parameters *set = begin(scheme);
    const pq_address ek = pq_input(public_key, set->public_key_bytes, PQ_PUBLIC_KEY_LENGTH);
    if (!pq_may_start(set->k))
        return pq_refuse();
    decode_vector(0, ek, set->k);
    return pq_finish(STATUS(OUT_OF_RANGE), PQ_MODULUS_CHECK, 1, AT_FLOW);
}

pq_status pq_kem_check_secret_key(pq_scheme scheme, pq_bytes secret_key)
{
    const parameters *set = begin(scheme);
    const pq_address dk = pq_input(secret_key, set->secret_key_bytes, PQ_SECRET_KEY_LENGTH);
    if (!pq_may_start(1))
        return pq_refuse();
    check_key_hash(set, dk);
    return pq_finish(STATUS(DIFFERS), PQ_HASH_CHECK, 1, AT_REJECTION_KEY);
}

pq_status pq_kem_prepare_public(pq_scheme scheme, pq_handle *handle, pq_bytes public_key)
{
    const parameters *set = begin(scheme);
    const pq_address ek = pq_input(public_key, set->public_key_bytes, PQ_PUBLIC_KEY_LENGTH);
    pq_key key;
    if (!pq_reserve(&key, scheme, PUBLIC_KEY, MATRIX_SLOTS(set->k), ek, public_key.size))
        return pq_refuse();
    hash_public_key(set, key.digest, ek);
    expand_public_key(set->k, key.slots, ek, set->k);
    return pq_keep(handle, STATUS(OUT_OF_RANGE), PQ_MODULUS_CHECK, AT_FLOW);
}

pq_status pq_kem_prepare_secret(pq_scheme scheme, pq_handle *handle, pq_bytes secret_key)
{
    const parameters *set = begin(scheme);
    const pq_address dk = pq_input(secret_key, set->secret_key_bytes, PQ_SECRET_KEY_LENGTH);
    pq_key key;
    if (!pq_reserve(&key, scheme, SECRET_KEY, set->k + MATRIX_SLOTS(set->k), dk, secret_key.size))
        return pq_refuse();
    const pq_key parts = parts_of_secret_key(set, key.slots, dk);
    expand_secret_key(set, key.slots, dk);
    pq_cmd_copy(0, key.digest, parts.digest, SEED_BYTES);
    pq_cmd_copy(0, key.secret, parts.secret, SEED_BYTES);
    return pq_keep(handle, STATUS(DIFFERS), PQ_HASH_CHECK, AT_REJECTION_KEY);
}
