/* Takes entropy and an ML-KEM-768 public key from the UART, and encapsulates a secret to that key.
 * Answers with a status byte and, if it is 0, the ciphertext and the secret's SHA3-256. */
#include <generated/csr.h> /* for the UART */
#include <pqcore.h>

enum { ENTROPY_BYTES = 32, SECRET_BYTES = 32, DIGEST_BYTES = 32 };

static pq_bytes receive(size_t size)
{
    uint8_t *buffer = pq_alloc(size);
    for (size_t i = 0; i < size; i++) {
        while (uart_rxempty_read()) {
        }
        buffer[i] = uart_rxtx_read();
        uart_ev_pending_write(1 << CSR_UART_EV_PENDING_RX_OFFSET);
    }
    return (pq_bytes){buffer, size};
}

static void send(const uint8_t *data, size_t size)
{
    while (size--) {
        while (uart_txfull_read()) {
        }
        uart_rxtx_write(*data++);
    }
}

static pq_status digest_of(uint8_t *digest, pq_bytes message)
{
    pq_status status = pq_hash_begin(PQ_SHA3_256, (pq_bytes){0}, (pq_bytes){0});
    if (status == PQ_OK)
        status = pq_stream_write(message);
    if (status == PQ_OK)
        status = pq_stream_read(digest, DIGEST_BYTES);
    pq_stream_end();
    return status;
}

int main(void)
{
    pq_init();
    uint8_t status = pq_self_test();

    uint8_t *ciphertext = pq_alloc(PQ_ML_KEM_768_CIPHERTEXT_BYTES);
    uint8_t *secret = pq_alloc(SECRET_BYTES);
    uint8_t digest[DIGEST_BYTES];
    pq_bytes entropy = receive(ENTROPY_BYTES); /* a product has a generator of its own */
    pq_bytes public_key = receive(PQ_ML_KEM_768_PUBLIC_KEY_BYTES);

    if (status == PQ_OK)
        status = pq_seed(entropy);
    if (status == PQ_OK)
        status = pq_kem_encaps(PQ_ML_KEM_768, ciphertext, secret, public_key, PQ_RANDOM);
    if (status == PQ_OK)
        status = digest_of(digest, (pq_bytes){secret, SECRET_BYTES});

    send(&status, 1);
    if (status == PQ_OK) {
        send(ciphertext, PQ_ML_KEM_768_CIPHERTEXT_BYTES);
        send(digest, DIGEST_BYTES);
    }
    pq_release(ciphertext); /* wipes all four */
    return status;
}
