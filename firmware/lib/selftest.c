/* The power-on self-test. The engine does the work, so all of it takes under a millisecond. */
#include <string.h>

#include "call.h"

enum { DIGEST_BYTES = 32, FREE_BYTES = PQ_MEMORY_BYTES - PQ_WORKSPACE_BYTES };

/* Starts the same pseudo-random bytes each time. */
static void start_pattern(pq_address address, size_t size)
{
    pq_cmd_absorb_word(0, PQ_SHAKE128, 0, 1);
    pq_cmd_squeeze(0, PQ_SHAKE128, address, size);
}

/* Fills all memory past the workspace, and compares it with the pattern a piece at a time. */
static bool byte_memory_works(pq_address memory)
{
    _Static_assert(FREE_BYTES % PIECE_BYTES == 0, "whole pieces");
    const pq_address piece = AT_PIECE - 1; /* or a stuck bit would spoil both copies alike */
    pq_begin();
    start_pattern(memory, FREE_BYTES);
    start_pattern(piece, 0);
    for (size_t done = 0; done < FREE_BYTES; done += PIECE_BYTES) {
        pq_cmd_squeeze(0, PQ_SHAKE128, piece, PIECE_BYTES);
        pq_cmd_compare(0, piece, memory + done, PIECE_BYTES, false);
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

#if PQ_HAS_ML_KEM
static const char KEM_ANSWER[] = "\xdc\x28\x7f\xed\x45\x59\xe9\x78\x91\x28\xd2\x11\xf3\x7c\xbf\x96"
                                 "\x5b\x39\x59\xe0\x68\x2a\x54\x95\x34\xf4\xe9\x57\xe8\xe3\xef\x46";

static bool kem_works(pq_address memory)
{
    uint8_t *pk = PQ_BYTES + memory, *sk = pk + PQ_ML_KEM_768_PUBLIC_KEY_BYTES;
    uint8_t *c = sk + PQ_ML_KEM_768_SECRET_KEY_BYTES, *sent = c + PQ_ML_KEM_768_CIPHERTEXT_BYTES;
    uint8_t *received = sent + 32;
    return pq_kem_keygen(PQ_ML_KEM_768, pk, sk, ZEROS(64)) == PQ_OK &&
           pq_kem_encaps(PQ_ML_KEM_768, c, sent, (pq_bytes){pk, sk - pk}, ZEROS(32)) == PQ_OK &&
           pq_kem_decaps(PQ_ML_KEM_768, received, (pq_bytes){sk, c - sk},
                         (pq_bytes){c, sent - c}) == PQ_OK &&
           hashes_to(pk, received + 32, KEM_ANSWER);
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
