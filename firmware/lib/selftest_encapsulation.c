/* A known answer for each family of key encapsulation. */
#include "selftest.h"

#if PQ_HAS_KEM && !PQ_USES_LWE
#include "encapsulation.h"

static const pq_known_answer answers[] = {
#if PQ_HAS_ML_KEM
    {PQ_ML_KEM_768, PQ_FAULTY_KEM,
     "\xdc\x28\x7f\xed\x45\x59\xe9\x78\x91\x28\xd2\x11\xf3\x7c\xbf\x96"
     "\x5b\x39\x59\xe0\x68\x2a\x54\x95\x34\xf4\xe9\x57\xe8\xe3\xef\x46"},
#endif
#if PQ_HAS_KYBER
    {PQ_KYBER768, PQ_FAULTY_KEM,
     "\x8f\x95\x29\xc8\xe3\x70\x7b\xe5\x95\x6e\x3d\x44\xca\x34\x1f\x1a"
     "\x84\xe0\xd1\xa4\xb5\xf6\x26\x39\x7f\xad\xbf\x56\x95\x6e\x8e\x1e"},
#endif
#if PQ_HAS_SABER
    {PQ_SABER, PQ_FAULTY_SABER,
     "\xc7\x8a\x77\xd6\x93\xe9\xe6\xfb\x7e\x29\x66\xd6\x38\x65\x6f\x65"
     "\xd6\x35\xf7\x1e\xdf\x46\xe6\xdc\xca\xcb\xba\x11\x96\xe7\xb3\x70"},
#endif
#if PQ_HAS_FRODOKEM
    {PQ_FRODOKEM_640_SHAKE, PQ_FAULTY_FRODO,
     "\x94\x75\x18\xc8\x4f\x3c\x72\x3d\xed\x85\x45\xf3\x42\xf0\x3e\x7c"
     "\x2b\xed\xe7\xb0\xb2\x85\xa7\x6c\x55\x31\x3b\x8e\x04\xec\xac\xf5"},
#endif
#if PQ_HAS_FRODOKEM_TRIVIUM
    {PQ_FRODOKEM_640_TRIVIUM, PQ_FAULTY_FRODO,
     "\x0f\xc5\xdf\x86\x7c\xd3\xbe\xed\x66\x10\xc9\xea\x84\x95\x0b\x32"
     "\x0c\xb7\x5c\x2c\x63\x37\xcc\x56\x5e\xfd\x3d\xd3\xaa\xe1\xb0\x85"},
#endif
#if PQ_HAS_NEWHOPE
    {PQ_NEWHOPE1024_CCA, PQ_FAULTY_NEWHOPE,
     "\x1c\x92\xab\xd0\x48\x8b\x08\x6e\x43\x95\xdf\xaa\x05\x01\xf7\x19"
     "\xa4\xf1\xce\x5f\xa9\x07\xb2\xdc\xc7\x36\x87\x1d\xf9\xac\x3c\x0f"},
#endif
};

static bool gives(const pq_known_answer *known, pq_address memory)
{
    const pq_scheme scheme = known->scheme;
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
           pq_hashes_to(pk, received + KEM_SHARED_SECRET_BYTES(set), known);
}

pq_status pq_test_encapsulation(pq_address memory)
{
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
        if (!gives(&answers[i], memory))
            return answers[i].otherwise;
    return PQ_OK;
}
#endif
