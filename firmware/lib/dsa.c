#include "dsa.h"

#include <string.h>

#include "stream.h"

const parameters pq_dsa_sets[] = ML_DSA_PARAMETERS;

unsigned pq_dsa_sample_row(const parameters *set, pq_slot slot, pq_address rho, unsigned row,
                           unsigned sponge, unsigned first_sponge)
{
    for (unsigned j = 0, l = set->l; j < l; j++, sponge = next_sponge(sponge, first_sponge))
        pq_cmd_sample(sponge, slot + j, PQ_UNIFORM_DSA, PQ_SHAKE128, rho, 4, (row << 8) + j, 2);
    return sponge;
}

void pq_dsa_hash_commitment(const parameters *set, pq_address hash)
{
    const unsigned size = PACKED_BYTES(set->w1_width);
    pq_cmd_absorb(0, H, AT_MU, DIGEST_BYTES, false);
    for (pq_address w1 = AT_W1, end = w1 + set->k * size; w1 < end; w1 += size)
        pq_cmd_absorb(0, H, w1, size, false);
    pq_cmd_squeeze(0, H, hash, set->commitment_bytes);
}

void pq_dsa_check_message(const pq_message *message)
{
    const bool framed = message->format == PQ_FORMAT_PURE || message->format == PQ_FORMAT_PREHASH;
    pq_require((unsigned)message->format <= PQ_FORMAT_MU, PQ_BAD_ARGUMENT);
    pq_require(message->context.size <= 255, PQ_CONTEXT_LENGTH);
    pq_require(framed || message->context.size == 0, PQ_BAD_ARGUMENT);
    pq_require(message->format != PQ_FORMAT_MU || message->data.size == DIGEST_BYTES, PQ_MU_LENGTH);
}

/* M': Algorithm 2, line 10 and Algorithm 4, line 23. */
static void absorb_message(const pq_message *message)
{
    if (message->format != PQ_FORMAT_INTERNAL) {
        uint32_t prefix = (message->format == PQ_FORMAT_PREHASH) | message->context.size << 8;
        pq_cmd_absorb_word(0, H, prefix, 2);
        if (message->context.size)
            pq_absorb(H, message->context);
    }
    pq_absorb(H, message->data);
}

void pq_dsa_represent(pq_address tr, const pq_message *message)
{
    if (message->format != PQ_FORMAT_MU) {
        pq_cmd_absorb(0, H, tr, DIGEST_BYTES, false);
        absorb_message(message);
        pq_cmd_squeeze(0, H, AT_MU, DIGEST_BYTES);
    } else if (pq_in_byte_memory(message->data.data)) {
        pq_cmd_copy(0, AT_MU, message->data.data - PQ_BYTES, DIGEST_BYTES);
    } else {
        memcpy(PQ_BYTES + AT_MU, message->data.data, DIGEST_BYTES);
    }
}

static bool may_stream(const pq_message *head)
{
    pq_require(head->format != PQ_FORMAT_MU, PQ_BAD_ARGUMENT);
    pq_dsa_check_message(head);
    return pq_may_start(1);
}

/* Once tr is in the sponge. */
static pq_status open_stream(const pq_message *head)
{
    absorb_message(head);
    return pq_open_stream(H);
}

pq_status pq_dsa_begin_signing(pq_scheme scheme, pq_bytes secret_key, const pq_message *head)
{
    const parameters *set = begin(scheme);
    pq_require(secret_key.size == set->secret_key_bytes, PQ_SECRET_KEY_LENGTH);
    if (!may_stream(head))
        return pq_refuse();
    pq_absorb(H, (pq_bytes){secret_key.data + SK_TR, DIGEST_BYTES});
    return open_stream(head);
}

pq_status pq_dsa_begin_verifying(pq_scheme scheme, pq_bytes public_key, const pq_message *head)
{
    const parameters *set = begin(scheme);
    pq_require(public_key.size == set->public_key_bytes, PQ_PUBLIC_KEY_LENGTH);
    if (!may_stream(head))
        return pq_refuse();
    pq_absorb(H, public_key);
    pq_cmd_squeeze(0, H, AT_PRIVATE_SEED, DIGEST_BYTES);
    pq_cmd_absorb(0, H, AT_PRIVATE_SEED, DIGEST_BYTES, false);
    return open_stream(head);
}

pq_status pq_dsa_begin_prepared(pq_scheme scheme, const pq_handle *key, const pq_message *head)
{
    begin(scheme);
    const pq_address tr = pq_find(key, scheme, EITHER_KEY).digest;
    if (!may_stream(head))
        return pq_refuse();
    pq_cmd_absorb(0, H, tr, DIGEST_BYTES, false);
    return open_stream(head);
}
