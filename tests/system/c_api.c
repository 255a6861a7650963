/* What only a C caller can do. Returns the line of the first failed check. */
#include <generated/csr.h>
#include <link.h>
#include <pqcore.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return __LINE__;                                                                       \
    } while (0)

static uint8_t pk[PQ_ML_KEM_512_PUBLIC_KEY_BYTES + 1], sk[PQ_ML_KEM_512_SECRET_KEY_BYTES];
static uint8_t c[PQ_ML_KEM_512_CIPHERTEXT_BYTES], sent[32], received[32];
static const uint8_t zeros[PQ_ML_KEM_512_SECRET_KEY_BYTES];

static void zeroize(void)
{
    pq_engine_control_write(1 << CSR_PQ_ENGINE_CONTROL_ZEROIZE_OFFSET);
}

int main(void)
{
    const pq_bytes unaligned_pk = {pk + 1, sizeof pk - 1}, entropy = {zeros, 32};
    pq_handle handle;
    pq_init();
    CHECK(pq_kem_keygen(PQ_ML_KEM_512, pk + 1, sk, PQ_RANDOM) == PQ_UNSEEDED);
    CHECK(pq_seed(entropy) == PQ_OK);
    CHECK(pq_kem_keygen(PQ_ML_KEM_512, pk + 1, sk, PQ_RANDOM) == PQ_OK);
    CHECK(pq_kem_prepare_public(PQ_ML_KEM_512, &handle, unaligned_pk) == PQ_OK);
    CHECK(pq_kem_encaps_prepared(PQ_ML_KEM_512, c, sent, &handle, PQ_RANDOM) == PQ_OK);
    CHECK(pq_kem_decaps(PQ_ML_KEM_512, received, (pq_bytes){sk, sizeof sk},
                        (pq_bytes){c, sizeof c}) == PQ_OK);
    CHECK(memcmp(sent, received, sizeof sent) == 0 && memcmp(sent, zeros, sizeof sent) != 0);

    /* Buffers that run past the end of byte memory. */
    uint8_t *all = pq_alloc(LINK_MAILBOX_BYTES), *near_end = all + LINK_MAILBOX_BYTES - 1000;
    CHECK(pq_kem_keygen(PQ_ML_KEM_512, pk, sk, PQ_RANDOM) == PQ_NO_SPACE);
    CHECK(pq_kem_keygen(PQ_ML_KEM_512, all, near_end, PQ_RANDOM) == PQ_ENGINE_FAULT);
    CHECK(memcmp(near_end, zeros, 1000) == 0);
    CHECK(pq_seed((pq_bytes){all, 65536 + 32}) == PQ_ENGINE_FAULT);
    pq_release(all);

    CHECK(pq_seed(entropy) == PQ_OK);
    CHECK(pq_hash_begin(PQ_SHAKE128, (pq_bytes){0}, (pq_bytes){0}) == PQ_OK);
    zeroize();
    CHECK(pq_stream_read(sent, sizeof sent) == PQ_ENGINE_FAULT);
    CHECK(memcmp(sent, zeros, sizeof sent) == 0);
    CHECK(pq_kem_encaps_prepared(PQ_ML_KEM_512, c, sent, &handle, entropy) == PQ_STALE_HANDLE);
    CHECK(pq_kem_encaps(PQ_ML_KEM_512, c, sent, unaligned_pk, PQ_RANDOM) == PQ_UNSEEDED);
    CHECK(pq_kem_encaps(PQ_ML_KEM_512, c, sent, unaligned_pk, entropy) == PQ_OK);
    return 0;
}
