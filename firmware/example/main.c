/* Agrees on a key with ML-KEM-768. Returns 0 if both sides hold the same one.
 *
 *     pqcore run main.c
 */
#include <console.h>
#include <host.h>
#include <pqcore.h>
#include <string.h>

#define SECRET_BYTES 32

/* The device has no entropy source. A product would read its true random number generator here. */
static pq_status seed(void)
{
    uint8_t entropy[32];
    host_entropy(entropy, sizeof entropy);
    pq_status status = pq_seed((pq_bytes){entropy, sizeof entropy});
    memset(entropy, 0, sizeof entropy);
    return status;
}

int main(void)
{
    pq_init();

    /* The engine works in place on buffers from pq_alloc(). These fit every profile. */
    uint8_t *public_key = pq_alloc(PQ_ML_KEM_768_PUBLIC_KEY_BYTES);
    uint8_t *secret_key = pq_alloc(PQ_ML_KEM_768_SECRET_KEY_BYTES);
    uint8_t *ciphertext = pq_alloc(PQ_ML_KEM_768_CIPHERTEXT_BYTES);
    uint8_t *sent = pq_alloc(SECRET_BYTES);
    uint8_t *received = pq_alloc(SECRET_BYTES);

    pq_status status = seed();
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

    console_write("The public key starts ");
    console_write_bytes(public_key, 16);
    console_write(agreed ? "\nBoth sides hold the same secret.\n" : "\nThe exchange failed.\n");

    pq_release(public_key); /* wipes all five */
    return !agreed;
}
