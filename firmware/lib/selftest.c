/* The power-on self-test. The engine does the work, so it takes a few milliseconds at most. */
#include <string.h>

#include "call.h"
#if PQ_HAS_KEM
#include "encapsulation.h"
#endif

enum { DIGEST_BYTES = 32, FREE_BYTES = PQ_BUFFER_BYTES, STEP_BYTES = PIECE_BYTES / 2 };

/* Starts the same pseudo-random bytes each time. */
static void start_pattern(pq_address address, size_t size)
{
    pq_cmd_absorb_word(0, PQ_SHAKE128, 0, 1);
    pq_cmd_squeeze(0, PQ_SHAKE128, address, size);
}

/* Fills all memory past the workspace, and compares it with the pattern a piece at a time. */
static bool byte_memory_works(pq_address memory)
{
    _Static_assert(FREE_BYTES % STEP_BYTES == 0, "whole pieces");
    const pq_address piece = AT_PIECE - 1; /* or a stuck bit would spoil both copies alike */
    pq_begin();
    start_pattern(memory, FREE_BYTES);
    start_pattern(piece, 0);
    for (size_t done = 0; done < FREE_BYTES; done += STEP_BYTES) {
        pq_cmd_squeeze(0, PQ_SHAKE128, piece, STEP_BYTES);
        pq_cmd_compare(0, piece, memory + done, STEP_BYTES, false);
    }
    return pq_finish(STATUS(DIFFERS), PQ_FAULTY_BYTE_MEMORY, 1, PQ_WORKSPACE_BYTES) == PQ_OK;
}

/* Every slot spans every bank. Slots 0, 1, 3, 7 and so on tell all address lines apart, and each
 * gets a different stretch of the pattern. */
static bool poly_memory_works(pq_address memory)
{
    enum { RING = PQ_WIDEST_RING, BITS = PQ_COEFFICIENT_BITS, SIZE = PACKED_BYTES(BITS) };
    const pq_address pattern = memory, found = pattern + 2 * SIZE;
    pq_begin();
    start_pattern(pattern, 2 * SIZE);
    times(2); /* reduce it modulo q */
    pq_cmd_unpack(0, RING, 0, pattern, BITS);
    times(2);
    pq_cmd_pack(0, RING, 0, 0, PQ_COMBINE_A, pattern, BITS);

    /* BITS bytes are eight coefficients. */
    for (pq_slot slot = 0, skip = BITS; slot < PQ_SLOTS; slot += slot + 1, skip += BITS)
        pq_cmd_unpack(0, RING, slot, pattern + skip, BITS);
    for (pq_slot slot = 0, skip = BITS; slot < PQ_SLOTS; slot += slot + 1, skip += BITS) {
        pq_cmd_pack(0, RING, slot, 0, PQ_COMBINE_A, found, BITS);
        pq_cmd_compare(0, found, pattern + skip, SIZE, false);
    }
    return pq_finish(STATUS(DIFFERS), PQ_FAULTY_POLY_MEMORY, PQ_SLOTS, AT_FLOW) == PQ_OK;
}

static bool hashes_to(const uint8_t *data, const uint8_t *end, const char expected[DIGEST_BYTES])
{
    uint8_t digest[DIGEST_BYTES];
    bool hashed = pq_hash_begin(PQ_SHA3_256, (pq_bytes){0}, (pq_bytes){0}) == PQ_OK &&
                  pq_stream_write((pq_bytes){data, end - data}) == PQ_OK &&
                  pq_stream_read(digest, sizeof digest) == PQ_OK;
    pq_stream_end();
    return hashed && memcmp(digest, expected, sizeof digest) == 0;
}

/* Each known answer is the SHA3-256 of all outputs, for seeds and coins of zeros. The flows spread
 * their work over every sponge and multiplier, and each transform passes every butterfly. */
#define ZEROS(size) ((pq_bytes){PQ_BYTES + AT_ZEROS, size})

#if PQ_HAS_KEM
static bool kem_gives(pq_scheme scheme, pq_address memory, const char answer[DIGEST_BYTES])
{
    const parameters *set = &pq_kem_sets[scheme - KEM_FIRST_ID];
    uint8_t *zeros = PQ_BYTES + memory, *pk = zeros + PQ_RANDOM_BYTES;
    uint8_t *sk = pk + set->public_key_bytes, *c = sk + set->secret_key_bytes;
    uint8_t *sent = c + set->ciphertext_bytes, *received = sent + KEM_SHARED_SECRET_BYTES(set);
    pq_cmd_clear(0, memory, PQ_RANDOM_BYTES);
    return pq_kem_keygen(scheme, pk, sk, (pq_bytes){zeros, KEM_SEED_BYTES(set)}) == PQ_OK &&
           pq_kem_encaps(scheme, c, sent, (pq_bytes){pk, sk - pk},
                         (pq_bytes){zeros, KEM_COINS_BYTES(set)}) == PQ_OK &&
           pq_decapsulate(scheme, received, (pq_bytes){sk, c - sk}, (pq_bytes){c, sent - c},
                          zeros) == PQ_OK &&
           hashes_to(pk, received + KEM_SHARED_SECRET_BYTES(set), answer);
}
#endif

#if PQ_HAS_ML_KEM
static bool kem_works(pq_address memory)
{
    return kem_gives(PQ_ML_KEM_768, memory,
                     "\xdc\x28\x7f\xed\x45\x59\xe9\x78\x91\x28\xd2\x11\xf3\x7c\xbf\x96"
                     "\x5b\x39\x59\xe0\x68\x2a\x54\x95\x34\xf4\xe9\x57\xe8\xe3\xef\x46");
}
#endif

#if PQ_HAS_SABER
static bool saber_works(pq_address memory)
{
    return kem_gives(PQ_SABER, memory,
                     "\xc7\x8a\x77\xd6\x93\xe9\xe6\xfb\x7e\x29\x66\xd6\x38\x65\x6f\x65"
                     "\xd6\x35\xf7\x1e\xdf\x46\xe6\xdc\xca\xcb\xba\x11\x96\xe7\xb3\x70");
}
#endif

#if PQ_HAS_FRODOKEM
static bool frodo_works(pq_address memory)
{
    return kem_gives(PQ_FRODOKEM_640_SHAKE, memory,
                     "\x94\x75\x18\xc8\x4f\x3c\x72\x3d\xed\x85\x45\xf3\x42\xf0\x3e\x7c"
                     "\x2b\xed\xe7\xb0\xb2\x85\xa7\x6c\x55\x31\x3b\x8e\x04\xec\xac\xf5");
}
#endif

#if PQ_HAS_FRODOKEM_TRIVIUM
static bool frodo_trivium_works(pq_address memory)
{
    return kem_gives(PQ_FRODOKEM_640_TRIVIUM, memory,
                     "\x0f\xc5\xdf\x86\x7c\xd3\xbe\xed\x66\x10\xc9\xea\x84\x95\x0b\x32"
                     "\x0c\xb7\x5c\x2c\x63\x37\xcc\x56\x5e\xfd\x3d\xd3\xaa\xe1\xb0\x85");
}
#endif

#if PQ_HAS_ML_DSA
static const char DSA_ANSWER[] = "\x0d\xaa\x41\xf0\xb8\x82\x00\xbc\x97\x4d\x31\xbf\xec\x27\xa5\x54"
                                 "\x5c\xbb\x70\x7f\x92\x8f\xbb\xf6\x50\xec\x36\x35\x99\x89\xb8\xdb";

static bool dsa_works(pq_address memory)
{
    const pq_message message = {.data = ZEROS(5)}; /* one attempt fails, and the next passes */
    uint8_t *pk = PQ_BYTES + memory, *sk = pk + PQ_ML_DSA_65_PUBLIC_KEY_BYTES;
    uint8_t *sigma = sk + PQ_ML_DSA_65_SECRET_KEY_BYTES;
    uint8_t *end = sigma + PQ_ML_DSA_65_SIGNATURE_BYTES;
    return pq_dsa_keygen(PQ_ML_DSA_65, pk, sk, ZEROS(32)) == PQ_OK &&
           pq_dsa_sign(PQ_ML_DSA_65, sigma, (pq_bytes){sk, sigma - sk}, &message,
                       ZEROS(32)) == PQ_OK &&
           pq_dsa_verify(PQ_ML_DSA_65, (pq_bytes){pk, sk - pk}, &message,
                         (pq_bytes){sigma, end - sigma}) == PQ_OK &&
           hashes_to(pk, end, DSA_ANSWER);
}
#endif

static const struct {
    bool (*works)(pq_address memory);
    pq_status otherwise;
} tests[] = {
    {byte_memory_works, PQ_FAULTY_BYTE_MEMORY},
    {poly_memory_works, PQ_FAULTY_POLY_MEMORY},
#if PQ_HAS_ML_KEM
    {kem_works, PQ_FAULTY_KEM},
#endif
#if PQ_HAS_ML_DSA
    {dsa_works, PQ_FAULTY_DSA},
#endif
#if PQ_HAS_SABER
    {saber_works, PQ_FAULTY_SABER},
#endif
#if PQ_HAS_FRODOKEM
    {frodo_works, PQ_FAULTY_FRODO},
#endif
#if PQ_HAS_FRODOKEM_TRIVIUM
    {frodo_trivium_works, PQ_FAULTY_FRODO},
#endif
};

pq_status pq_self_test(void)
{
    REQUIRE(pq_make_ready() == PQ_SLOTS, PQ_NO_SLOTS);
    uint8_t *memory = pq_alloc(FREE_BYTES);
    REQUIRE(memory, PQ_NO_SPACE);
    pq_status status = PQ_OK;
    for (size_t i = 0; i < sizeof tests / sizeof *tests && status == PQ_OK; i++)
        if (!tests[i].works(address_of(memory)))
            status = tests[i].otherwise;
    pq_release(memory);
    return status;
}
