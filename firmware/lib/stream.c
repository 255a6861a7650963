/* Hashing across calls. The state stays in sponge 0, which only pq_stream_end() wipes. */
#include "stream.h"

#include <string.h>

static pq_function stream_function;
static size_t digest_left; /* of a SHA-3 function's fixed output */

static pq_status end_step(void)
{
    bool failed = pq_wait() & STATUS(ERROR);
    pq_state.completed_at = pq_cycles();
    if (failed)
        pq_stream_end();
    return failed ? PQ_ENGINE_FAULT : PQ_OK;
}

pq_status pq_open_stream(pq_function function)
{
    stream_function = function;
    digest_left = function == PQ_SHA3_256 ? 32 : function == PQ_SHA3_512 ? 64 : SIZE_MAX;
    pq_state.stream = STREAM_WRITING;
    pq_state.ready_slots = 0;
    return end_step();
}

/* left_encode(value): SP 800-185, Section 2.3.1. */
static void absorb_encoded(pq_function function, uint32_t value)
{
    uint32_t reversed = 0, count = 0;
    do {
        reversed = reversed << 8 | (value & 0xff);
        count++;
    } while (value >>= 8);
    pq_cmd_absorb_word(0, function, count, 1);
    pq_cmd_absorb_word(0, function, reversed, count);
}

pq_status pq_hash_begin(pq_function function, pq_bytes name, pq_bytes customization)
{
    bool is_cshake = function == PQ_CSHAKE128 || function == PQ_CSHAKE256;
    bool customized = name.size || customization.size;
    REQUIRE((unsigned)function <= PQ_CSHAKE256 && (is_cshake || !customized), PQ_BAD_ARGUMENT);
    REQUIRE((name.size | customization.size) <= UINT32_MAX / 8, PQ_BAD_ARGUMENT);
    pq_make_ready();
    pq_begin();

    if (customized) { /* SP 800-185, Section 3.3 */
        absorb_encoded(function, function == PQ_CSHAKE128 ? 168 : 136);
        absorb_encoded(function, 8 * name.size);
        pq_absorb(function, name);
        absorb_encoded(function, 8 * customization.size);
        pq_absorb(function, customization);
        pq_cmd_absorb(0, function, AT_ZEROS, 0, true);
    } else if (is_cshake) {
        function = function == PQ_CSHAKE128 ? PQ_SHAKE128 : PQ_SHAKE256;
    }
    return pq_open_stream(function);
}

pq_status pq_stream_write(pq_bytes piece)
{
    if (pq_state.stream != STREAM_WRITING)
        return pq_state.stream == STREAM_CLOSED ? PQ_NO_STREAM : PQ_BAD_ARGUMENT;
    pq_absorb(stream_function, piece);
    return end_step();
}

pq_status pq_stream_read(uint8_t *output, size_t size)
{
    if (pq_state.stream == STREAM_CLOSED)
        return PQ_NO_STREAM;
    if (size > digest_left)
        return PQ_BAD_ARGUMENT;
    if (digest_left != SIZE_MAX)
        digest_left -= size;
    pq_state.stream = STREAM_READING;

    if (in_byte_memory(output)) {
        pq_cmd_squeeze(0, stream_function, address_of(output), as_length(size));
        return pq_keep_if_ok(end_step(), address_of(output), size);
    }
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        size_t piece = size - done < PIECE_BYTES ? size - done : PIECE_BYTES;
        pq_cmd_squeeze(0, stream_function, AT_PIECE, piece);
        pq_wait();
        memcpy(output + done, PQ_BYTES + AT_PIECE, piece);
        pq_cmd_clear(0, AT_PIECE, piece);
    }
    pq_status status = end_step();
    if (status != PQ_OK)
        memset(output, 0, size);
    return status;
}

void pq_stream_end(void)
{
    pq_make_ready();
}
