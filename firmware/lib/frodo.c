/* FrodoKEM and eFrodoKEM, as in the ISO proposal of 2023.
 *
 * A product with A can outlast the bus's patience, so the CPU waits for each one rather than queue
 * more commands behind it than the intake holds. */
#include "matrices.h"

enum { ENTRY_BITS = 16, SLOT_BYTES = PACKED_BYTES(ENTRY_BITS) };
enum { SEED_A_BYTES = 16, SQUARE = NBAR * NBAR };
enum { KEY_NOISE = 0x5f, ENCRYPTION_NOISE = 0x96 }; /* domain separators */

enum {
    AT_MESSAGE = AT_PAST_STAGE,
    AT_KEY_HASH = AT_MESSAGE + 128, /* Decode writes a whole slot's worth, at up to four bits */
    AT_SECRETS = AT_KEY_HASH + 64,  /* seed_SE, then k */
    AT_BULK = GRANULES(AT_SECRETS + 128),
};
_Static_assert(AT_BULK + 2 * NBAR * (1344 + NBAR) <= AT_PIECE, "the largest matrix fits");

#define PLAIN ((format){ENTRY_BITS, false})
#define PACKED(set) ((format){(set)->log_q, true})

/* A slot for each 8 x 8 matrix, and then two matrices of 8 n entries. */
enum { V, NOISE, MESSAGE, C, SHARE, OTHER_SHARE, FIRST };
#define ENTRIES(set) (NBAR * (set)->n)
#define SECOND(set) (FIRST + slots_for(ENTRIES(set)))
_Static_assert(FIRST + 2 * NBAR * 1344 / PQ_N == FRODO_SLOTS, "the slots that a call asks for");

static inline pq_function shake(const parameters *set)
{
    return set->n == 640 ? PQ_SHAKE128 : PQ_SHAKE256;
}

static inline pq_origin generator_of_a(const parameters *set)
{
    return set->trivium ? PQ_ORIGIN_TRIVIUM : PQ_ORIGIN_SHAKE;
}

static inline unsigned secret_bytes(const parameters *set)
{
    return KEM_SHARED_SECRET_BYTES(set);
}

static inline unsigned c1_bytes(const parameters *set)
{
    return set->log_q * set->n;
}

/* A slot's worth at a time, so that each piece goes as soon as it has been packed. */
static void absorb_as_packed(const parameters *set, pq_address bytes, unsigned size)
{
    for (; size > SLOT_BYTES; size -= SLOT_BYTES, bytes += SLOT_BYTES)
        pq_cmd_absorb(0, shake(set), bytes, SLOT_BYTES, false);
    pq_cmd_absorb(0, shake(set), bytes, size, false);
}

static inline void start_noise(const parameters *set, unsigned separator, pq_address seed)
{
    pq_cmd_absorb_word(0, shake(set), separator, 1);
    pq_cmd_absorb(0, shake(set), seed, set->noise_seed_bytes, false);
}

/* Frodo.SampleMatrix, on the next output of sponge 0. */
static void sample(const parameters *set, pq_slot matrix, unsigned entries)
{
    for (unsigned i = 0; i < slots_for(entries); i++) {
        const pq_address bytes = AT_BULK + i * SLOT_BYTES;
        const unsigned left = 2 * entries - i * SLOT_BYTES;
        pq_cmd_squeeze(0, shake(set), bytes, left < SLOT_BYTES ? left : SLOT_BYTES);
        pq_cmd_unpack_table(0, RING, matrix + i, bytes, ENTRY_BITS, set->table);
    }
}

static pq_status finish(const parameters *set)
{
    const pq_slot slots = SECOND(set) + slots_for(ENTRIES(set));
    return pq_finish(0, PQ_OK, slots, AT_BULK + 2 * (ENTRIES(set) + SQUARE));
}

/* The seed is s || seed_SE || z, and the secret key s || pk || S^T || pkh. */
pq_status pq_frodo_keygen(const parameters *set, const void *unused, pq_address pk, pq_address sk,
                          pq_address seed, pq_address none)
{
    const unsigned n = set->n, size = secret_bytes(set);
    const pq_slot s = FIRST, e = SECOND(set), b = s;
    const pq_address pk_in_sk = sk + size, s_in_sk = pk_in_sk + set->public_key_bytes;

    pq_cmd_absorb(0, shake(set), seed + size + set->noise_seed_bytes, SEED_A_BYTES, false);
    pq_cmd_squeeze(0, shake(set), pk, SEED_A_BYTES);
    pq_cmd_copy(0, sk, seed, size);
    start_noise(set, KEY_NOISE, seed + size);
    sample(set, s, ENTRIES(set));
    pq_matrix_load(s, n, false);
    pq_matrix_pack(s_in_sk, s, PQ_COMBINE_A, 0, ENTRIES(set), PLAIN);
    sample(set, e, ENTRIES(set));

    pq_cmd_matrix_dot(0, b, 0, pk, n, n, generator_of_a(set)); /* B = A S + E */
    pq_wait();
    pq_matrix_pack(pk + SEED_A_BYTES, b, PQ_COMBINE_SUM, e, ENTRIES(set), PACKED(set));
    absorb_as_packed(set, pk, set->public_key_bytes);
    pq_cmd_copy(0, pk_in_sk, pk, set->public_key_bytes);
    pq_cmd_squeeze(0, shake(set), s_in_sk + 2 * ENTRIES(set), size);

    pq_status status = pq_keep_if_ok(finish(set), pk, set->public_key_bytes);
    return pq_keep_if_ok(status, sk, set->secret_key_bytes);
}

/* Writes c1 || c2 for `message`, and leaves k after seed_SE at AT_SECRETS. */
static void encrypt(const parameters *set, pq_address c, pq_address pk, pq_address key_hash,
                    pq_address message, pq_address salt)
{
    const unsigned n = set->n, size = secret_bytes(set);
    const pq_slot s = FIRST, b = SECOND(set), e = b, product = s;

    pq_matrix_unpack(b, pk + SEED_A_BYTES, ENTRIES(set), PACKED(set));
    pq_matrix_load(b, n, true);
    pq_cmd_absorb(0, shake(set), key_hash, size, false);
    pq_cmd_absorb(0, shake(set), message, size, false);
    pq_cmd_absorb(0, shake(set), salt, set->salt_bytes, false);
    pq_cmd_squeeze(0, shake(set), AT_SECRETS, set->noise_seed_bytes + size);
    start_noise(set, ENCRYPTION_NOISE, AT_SECRETS);
    sample(set, s, ENTRIES(set));
    pq_cmd_matrix_dot(0, V, s, AT_ZEROS, NBAR, n, PQ_ORIGIN_SLOTS); /* S' B */
    pq_wait();

    pq_matrix_load(s, n, false);
    sample(set, e, ENTRIES(set));
    pq_matrix_store(s, n, true);
    sample(set, NOISE, SQUARE);
    pq_cmd_unpack_shifted(0, RING, MESSAGE, message, set->message_bits,
                          set->log_q - set->message_bits); /* Frodo.Encode */
    pq_matrix_accumulate(V, PQ_COMBINE_SUM, NOISE);
    pq_matrix_pack(c + c1_bytes(set), V, PQ_COMBINE_SUM, MESSAGE, SQUARE, PACKED(set));

    pq_cmd_matrix_sum(0, s, pk, n, n, generator_of_a(set)); /* B' = S' A + E' */
    pq_wait();
    pq_matrix_store(product, n, false);
    pq_matrix_pack(c, product, PQ_COMBINE_SUM, e, ENTRIES(set), PACKED(set));
}

/* After the ciphertext has been absorbed: ss = F(c || k). */
static inline void derive_key(const parameters *set, pq_address shared)
{
    pq_cmd_absorb(0, shake(set), AT_SECRETS + set->noise_seed_bytes, secret_bytes(set), false);
    pq_cmd_squeeze(0, shake(set), shared, secret_bytes(set));
}

/* The coins are mu || salt. */
pq_status pq_frodo_encaps(const parameters *set, const void *unused, pq_address pk, pq_address c,
                          pq_address shared, pq_address coins)
{
    const unsigned size = secret_bytes(set);
    pq_cmd_absorb(0, shake(set), pk, set->public_key_bytes, false);
    pq_cmd_squeeze(0, shake(set), AT_KEY_HASH, size);
    pq_cmd_copy(0, c + set->ciphertext_bytes - set->salt_bytes, coins + size, set->salt_bytes);
    encrypt(set, c, pk, AT_KEY_HASH, coins, coins + size);
    absorb_as_packed(set, c, set->ciphertext_bytes);
    derive_key(set, shared);
    return pq_keep_if_ok(pq_keep_if_ok(finish(set), shared, size), c, set->ciphertext_bytes);
}

/* mu' = Decode(C - B' S). With masking, S enters the multipliers only as S - R and as R, where R is
 * SHAKE's expansion of a fresh seed, and the two products are taken from C one after the other. */
static void decrypt(const parameters *set, pq_address c, pq_address packed_s, pq_address mask_seed)
{
    const unsigned n = set->n, dropped = set->log_q - set->message_bits;
    const pq_slot s = FIRST, b = SECOND(set);

    pq_matrix_unpack(b, c, ENTRIES(set), PACKED(set));
    pq_matrix_load(b, n, false);
    pq_matrix_unpack(C, c + c1_bytes(set), SQUARE, PACKED(set));
    pq_matrix_unpack(s, packed_s, ENTRIES(set), PLAIN);
    pq_cmd_matrix_dot(0, SHARE, s, mask_seed, NBAR, n,
                      PQ_MASKING ? PQ_ORIGIN_MASKED_SLOTS : PQ_ORIGIN_SLOTS);
    if (PQ_MASKING) {
        pq_cmd_matrix_dot(0, OTHER_SHARE, 0, mask_seed, NBAR, n, PQ_ORIGIN_SHAKE);
        transpose(OTHER_SHARE);
        pq_matrix_accumulate(C, PQ_COMBINE_DIFFERENCE, OTHER_SHARE);
    }
    transpose(SHARE);
    pq_cmd_pack_shifted(0, RING, C, SHARE, PQ_COMBINE_DIFFERENCE, AT_MESSAGE, set->message_bits,
                        dropped, 1 << (dropped - 1));
    pq_wait();
}

pq_status pq_frodo_decaps(const parameters *set, const void *unused, pq_address sk, pq_address c,
                          pq_address shared, pq_address mask_seed)
{
    const unsigned size = secret_bytes(set), compared = set->ciphertext_bytes - set->salt_bytes;
    const pq_address pk = sk + size;

    decrypt(set, c, pk + set->public_key_bytes, mask_seed);
    encrypt(set, AT_BULK, pk, sk + set->secret_key_bytes - size, AT_MESSAGE, c + compared);
    pq_cmd_absorb(0, shake(set), c, set->ciphertext_bytes, false);
    for (unsigned done = 0; done < compared; done += 2 * SLOT_BYTES) {
        const unsigned left = compared - done;
        pq_cmd_compare(0, AT_BULK + done, c + done, left < 2 * SLOT_BYTES ? left : 2 * SLOT_BYTES,
                       true);
    }
    pq_cmd_select(0, AT_SECRETS + set->noise_seed_bytes, sk, size);
    derive_key(set, shared);
    return pq_keep_if_ok(finish(set), shared, size);
}
