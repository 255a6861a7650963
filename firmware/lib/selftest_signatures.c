/* A known answer for each family of signatures, from as much as a single-task build can do. */
#include "selftest.h"

#if PQ_HAS_SIGNATURE
#include "signature.h"

#define ZEROS(size) ((pq_bytes){PQ_BYTES + AT_ZEROS, size})

static const pq_known_answer answers[] = {
#if !PQ_SINGLE_TASK
#if PQ_HAS_ML_DSA
    {PQ_ML_DSA_65, PQ_FAULTY_DSA,
     "\x0d\xaa\x41\xf0\xb8\x82\x00\xbc\x97\x4d\x31\xbf\xec\x27\xa5\x54"
     "\x5c\xbb\x70\x7f\x92\x8f\xbb\xf6\x50\xec\x36\x35\x99\x89\xb8\xdb"},
#endif
#if PQ_HAS_DILITHIUM
    {PQ_DILITHIUM3, PQ_FAULTY_DSA,
     "\x71\x70\x5d\x85\x83\xd1\x69\xd0\x40\x4c\x80\x79\x04\xb3\xb6\xe7"
     "\xfc\x8d\x02\xa4\xe1\x12\x44\x8a\xbf\x0d\x49\xca\x30\xe5\x27\x3d"},
#endif
#if PQ_HAS_QTESLA
    {PQ_QTESLA_P_I, PQ_FAULTY_QTESLA,
     "\xc1\xee\xa1\xc5\x35\xf1\x48\x1d\x39\x8c\xdf\x94\xba\x82\x33\x64"
     "\x4b\xea\x20\xa9\x2f\x07\x9b\x21\xe3\xde\x8d\x83\xbf\x3f\x4e\x20"},
#endif
#elif PQ_CAN_KEYGEN
#if PQ_HAS_ML_DSA
    {PQ_ML_DSA_65, PQ_FAULTY_DSA,
     "\x1d\xb8\x1f\x16\x2f\x69\xdd\x4d\x50\x9f\xd9\x9c\x59\x1b\x2c\x4b"
     "\x34\xb9\xbd\x0b\x72\xe6\xa2\x5e\x56\x86\xf6\x40\x88\xfa\xcc\xb6"},
#endif
#if PQ_HAS_DILITHIUM
    {PQ_DILITHIUM3, PQ_FAULTY_DSA,
     "\xed\xd0\xb8\x71\x94\x42\x76\xd3\x18\xa4\xdc\x5d\x47\x18\xd0\xc8"
     "\x40\x47\x90\xf6\x96\x0d\x36\x61\x82\xff\x6d\x20\x69\x9e\x15\xd3"},
#endif
#elif PQ_CAN_SIGN
#if PQ_HAS_ML_DSA
    {PQ_ML_DSA_65, PQ_FAULTY_DSA,
     "\xdf\x0a\x78\xd6\xb9\x6e\x91\xc5\xfa\x2b\x2a\x23\x70\xcb\x78\x05"
     "\xc7\xf7\x04\x14\x21\x00\x24\x03\x3d\xef\xeb\x3f\xb4\xb5\x47\xeb"},
#endif
#if PQ_HAS_DILITHIUM
    {PQ_DILITHIUM3, PQ_FAULTY_DSA,
     "\xf8\x05\xa8\x67\xb0\x59\x60\xa8\xab\xb6\x20\x6a\x07\x29\x28\x1e"
     "\xb3\xac\x10\x8a\xf6\xab\x4e\x5d\x1f\x10\xc0\x86\xd4\x48\xb9\xd4"},
#endif
#else
    {PQ_HAS_ML_DSA ? PQ_ML_DSA_65 : PQ_DILITHIUM3, PQ_FAULTY_DSA, ""},
#endif
};

#if PQ_CAN_KEYGEN || PQ_CAN_SIGN
static bool gives(const pq_known_answer *known, pq_address memory)
{
    const pq_scheme scheme = known->scheme;
    const parameters *set = &pq_signature_sets[scheme - SIGNATURE_FIRST_ID];
    const pq_message message = {.data = ZEROS(5)}; /* for ML-DSA, one attempt fails */
    uint8_t *pk = PQ_BYTES + memory, *sk = pk + set->public_key_bytes;
    uint8_t *sigma = sk + set->secret_key_bytes, *end = sigma + set->signature_bytes;

    if (!PQ_CAN_KEYGEN)
        memset(sk, 0x21, sigma - sk); /* a key whose s1 and s2 are in range */
    else if (pq_dsa_keygen(scheme, pk, sk, ZEROS(32)) != PQ_OK)
        return false;
    if (PQ_CAN_SIGN && pq_dsa_sign(scheme, sigma, (pq_bytes){sk, sigma - sk}, &message,
                                   ZEROS(SIGNATURE_COINS_BYTES(set))) != PQ_OK)
        return false;
    if (PQ_CAN_VERIFY && pq_dsa_verify(scheme, (pq_bytes){pk, sk - pk}, &message,
                                       (pq_bytes){sigma, end - sigma}) != PQ_OK)
        return false;
    return pq_hashes_to(PQ_CAN_KEYGEN ? pk : sigma, PQ_CAN_SIGN ? end : sigma, known);
}
#else
/* A whole signature would fill a fifth of the ROM. But under a key of zeros, any z with no hints
 * is valid, given the right c-tilde. */
static bool gives(const pq_known_answer *known, pq_address memory)
{
    static const char commitment[] =
        "\x3e\x31\x97\xa6\xa2\xa1\x7c\x4a\x7a\xec\x6e\xab\x1b\xb8\x42\x57"
        "\xaa\x4f\x48\x3b\x30\xea\x39\xef\x1c\xab\x63\xb4\x6f\x7b\x5f\x04"
        "\xc0\x68\x04\xb9\x83\x06\xcb\x22\x54\x22\x89\x86\x6f\x50\xec\x4f";
    const parameters *set = &pq_signature_sets[known->scheme - SIGNATURE_FIRST_ID];
    const pq_message mu = {PQ_FORMAT_MU, ZEROS(MU_BYTES), {0}};
    const pq_bytes pk = {PQ_BYTES + memory, set->public_key_bytes};
    uint8_t *start = PQ_BYTES + memory + pk.size;
    const pq_bytes signature = {start, set->signature_bytes};

    pq_cmd_clear(0, memory, pk.size + signature.size);
    pq_wait();
    memset(start, 0x55, signature.size - set->omega - set->k);
    memcpy(start, commitment, set->commitment_bytes);
    if (pq_dsa_verify(known->scheme, pk, &mu, signature) != PQ_OK)
        return false;
    start[set->commitment_bytes] ^= 1;
    return pq_dsa_verify(known->scheme, pk, &mu, signature) == PQ_BAD_SIGNATURE;
}
#endif

pq_status pq_test_signatures(pq_address memory)
{
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
        if (!gives(&answers[i], memory))
            return answers[i].otherwise;
    return PQ_OK;
}
#endif
