/* For core_bench.v. Prints all that an ML-KEM-512 exchange makes, and then the `irq` pin. */
#include <generated/csr.h>
#include <pqcore.h>

#define PORT (*(volatile uint32_t *)0x20000000)
#define END (*(volatile uint32_t *)0x30000000)

enum {
    PK = PQ_ML_KEM_512_PUBLIC_KEY_BYTES,
    SK = PQ_ML_KEM_512_SECRET_KEY_BYTES,
    C = PQ_ML_KEM_512_CIPHERTEXT_BYTES,
    TOTAL = PK + SK + C + 2 * 32,
};

int main(void)
{
    static const uint8_t random[96] = {SEED_AND_COINS};
    pq_init();
    PORT = pq_self_test();
    uint8_t *pk = pq_alloc(TOTAL), *sk = pk + PK, *c = sk + SK, *sent = c + C;
    uint8_t *coins = pq_alloc(32);
    for (int i = 0; i < 32; i++) /* through each byte lane */
        ((volatile uint8_t *)coins)[i] = random[64 + i];
    PORT = pq_kem_keygen(PQ_ML_KEM_512, pk, sk, (pq_bytes){random, 64});
    PORT = pq_kem_encaps(PQ_ML_KEM_512, c, sent, (pq_bytes){pk, PK}, (pq_bytes){coins, 32});
    PORT = pq_kem_decaps(PQ_ML_KEM_512, sent + 32, (pq_bytes){sk, SK}, (pq_bytes){c, C});
    for (int i = 0; i < TOTAL; i++)
        PORT = pk[i];

    PORT = PORT; /* pending, but not enabled */
    pq_engine_ev_enable_write(1);
    PORT = PORT;
    pq_engine_ev_pending_write(1);
    PORT = PORT;
    pq_release(pk); /* the engine works, and falls idle again */
    PORT = PORT;
    return END = 0;
}
