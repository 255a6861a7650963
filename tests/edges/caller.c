/* Makes one library call for each request, on buffers that the host has laid out in an arena. The
 * reply is the request as the call left it, with its status. See test_c_buffers.py. */
#include <generated/csr.h>
#include <generated/pqcore_engine.h>
#include <link.h>
#include <pqcore.h>
#include <string.h>

enum { KEM_KEYGEN, ENCAPS, DECAPS, DSA_KEYGEN, SIGN, VERIFY, MU, HASH, HASH_AFTER_COMMAND };

typedef struct {
    uint32_t status, call, algorithm;
    uint32_t in_ram;        /* the arena moves to ordinary RAM for the call */
    uint32_t after_zeroize; /* if not zero: zeroize, and call after this many turns of a loop */
    uint32_t padding;
    struct {
        uint32_t offset, size;
    } buffers[5];
} header;

static _Alignas(8) uint8_t ram[8192];

static pq_status finish_stream(pq_status status, pq_bytes rest, pq_bytes output)
{
    if (status == PQ_OK)
        status = pq_stream_write(rest);
    if (status == PQ_OK)
        status = pq_stream_read((uint8_t *)output.data, output.size);
    pq_stream_end();
    return status;
}

static void issue(pq_bytes command)
{
    uint32_t words[3];
    memcpy(words, command.data, sizeof words);
    PQ_QUEUE[2] = words[2];
    PQ_QUEUE[1] = words[1];
    PQ_QUEUE[0] = words[0];
}

static pq_status call(const header *request, const pq_bytes b[5])
{
    const unsigned id = request->algorithm;
    uint8_t *first = (uint8_t *)b[0].data, *second = (uint8_t *)b[1].data;
    const pq_message message = {PQ_FORMAT_PURE, b[2], b[3]};
    switch (request->call) {
    case KEM_KEYGEN:
        return pq_kem_keygen(id, first, second, b[2]);
    case ENCAPS:
        return pq_kem_encaps(id, first, second, b[2], b[3]);
    case DECAPS:
        return pq_kem_decaps(id, first, b[1], b[2]);
    case DSA_KEYGEN:
        return pq_dsa_keygen(id, first, second, b[2]);
    case SIGN:
        return pq_dsa_sign(id, first, b[1], &message, b[4]);
    case VERIFY:
        return pq_dsa_verify(id, b[1], &message, b[0]);
    case MU: {
        static const uint8_t zeros[PQ_ML_DSA_44_SECRET_KEY_BYTES];
        const pq_bytes key = {zeros, sizeof zeros};
        return finish_stream(pq_dsa_begin_signing(PQ_ML_DSA_44, key, &message), b[1], b[0]);
    }
    default: {
        pq_status status = pq_hash_begin(id, (pq_bytes){0}, (pq_bytes){0});
        if (request->call == HASH_AFTER_COMMAND)
            issue(b[2]);
        return finish_stream(status, b[1], b[0]);
    }
    }
}

int main(void)
{
    pq_init();
    for (;;) {
        const size_t size = link_receive();
        uint8_t *arena = pq_alloc(size);
        const header request = *(header *)arena;
        if (request.in_ram) {
            arena = memcpy(ram, arena, size);
            pq_release(link_mailbox());
        }
        pq_bytes buffers[5];
        for (unsigned i = 0; i < 5; i++)
            buffers[i] = (pq_bytes){arena + request.buffers[i].offset, request.buffers[i].size};

        if (request.after_zeroize)
            pq_engine_control_write(1 << CSR_PQ_ENGINE_CONTROL_ZEROIZE_OFFSET);
        for (volatile uint32_t turns = request.after_zeroize; turns; turns--)
            ;
        ((header *)arena)->status = call(&request, buffers);

        if (request.in_ram)
            memcpy(pq_alloc(size), ram, size);
        link_reply(link_mailbox(), size);
        pq_release(link_mailbox());
    }
}
