/* Agrees on a key with ML-KEM-768. Returns 0 if both sides hold the same one. */
#include <pqcore.h>
#include <string.h>

#define SECRET_BYTES 32

/* FOR THIS EXAMPLE ONLY: anyone who knows these bytes knows every key made from them. A product
 * takes at least 32 bytes from a true random number generator. */
static const uint8_t entropy[32] = "not random: replace before use!";

int main(void)
{
    pq_init();

    /* The engine works in place on buffers from pq_alloc(). These fit every profile. */
    uint8_t *public_key = pq_alloc(PQ_ML_KEM_768_PUBLIC_KEY_BYTES);
    uint8_t *secret_key = pq_alloc(PQ_ML_KEM_768_SECRET_KEY_BYTES);
    uint8_t *ciphertext = pq_alloc(PQ_ML_KEM_768_CIPHERTEXT_BYTES);
    uint8_t *sent = pq_alloc(SECRET_BYTES);
    uint8_t *received = pq_alloc(SECRET_BYTES);

    pq_status status = pq_seed((pq_bytes){entropy, sizeof entropy});
    if (status == PQ_OK)
        status = pq_kem_keygen(PQ_ML_KEM_768, public_key, secret_key, PQ_RANDOM);
    if (status == PQ_OK)
        status = pq_kem_encaps(PQ_ML_KEM_768, ciphertext, sent,
                               (pq_bytes){public_key, PQ_ML_KEM_768_PUBLIC_KEY_BYTES}, PQ_RANDOM);
    if (status == PQ_OK)
        status = pq_kem_decaps(PQ_ML_KEM_768, received,
                               (pq_bytes){secret_key, PQ_ML_KEM_768_SECRET_KEY_BYTES},
                               (pq_bytes){ciphertext, PQ_ML_KEM_768_CIPHERTEXT_BYTES});
    int agreed = status == PQ_OK && memcmp(sent, received, SECRET_BYTES) == 0;

    pq_release(public_key); /* wipes all five */
    return !agreed;
}
