/* ML-DSA's message representative mu, at once or as a stream. */
#include "dsa.h"

#include "stream.h"

const parameters pq_signature_sets[] = SIGNATURE_PARAMETERS;

/* M': Algorithm 2, line 10 and Algorithm 4, line 23. */
static inline void absorb_message(const parameters *set, const pq_message *message)
{
    if (HAS_DOMAINS(set) && message->format != PQ_FORMAT_INTERNAL) {
        uint32_t prefix = (message->format == PQ_FORMAT_PREHASH) | message->context.size << 8;
        pq_cmd_absorb_word(0, H, prefix, 2);
        if (message->context.size)
            pq_absorb(H, message->context);
    }
    pq_absorb(H, message->data);
}

void pq_dsa_represent(const parameters *set, pq_address tr, const pq_message *message)
{
    if (message->format != PQ_FORMAT_MU) {
        pq_cmd_absorb(0, H, tr, TR_BYTES, false);
        absorb_message(set, message);
        pq_cmd_squeeze(0, H, AT_MU, DIGEST_BYTES);
    } else {
        fetch_mu(AT_MU, message);
    }
}

/* After pq_begin(). `source` is tr itself, or the public key whose hash it is. */
static pq_status begin_stream(const parameters *set, pq_bytes source, const pq_message *head)
{
    REQUIRE(head->format != PQ_FORMAT_MU, PQ_BAD_ARGUMENT);
    REQUIRE_MESSAGE(head);
    pq_make_ready();
    pq_absorb(H, source);
    if (source.size != TR_BYTES) {
        pq_cmd_squeeze(0, H, AT_PRIVATE_SEED, TR_BYTES);
        pq_cmd_absorb(0, H, AT_PRIVATE_SEED, TR_BYTES, false);
    }
    absorb_message(set, head);
    return pq_open_stream(H);
}

pq_status pq_dsa_begin_signing(pq_scheme scheme, pq_bytes secret_key, const pq_message *head)
{
    FIND_SET(scheme);
    REQUIRE(secret_key.size == set->secret_key_bytes, PQ_SECRET_KEY_LENGTH);
    pq_begin();
    return begin_stream(set, (pq_bytes){secret_key.data + SK_TR, TR_BYTES}, head);
}

pq_status pq_dsa_begin_verifying(pq_scheme scheme, pq_bytes public_key, const pq_message *head)
{
    FIND_SET(scheme);
    REQUIRE(public_key.size == set->public_key_bytes, PQ_PUBLIC_KEY_LENGTH);
    pq_begin();
    return begin_stream(set, public_key, head);
}

pq_status pq_dsa_begin_prepared(pq_scheme scheme, const pq_handle *handle, const pq_message *head)
{
    FIND_SET(scheme);
    pq_key key;
    REQUIRE(pq_find(&key, handle, set->id, EITHER_KEY), PQ_STALE_HANDLE);
    return begin_stream(set, (pq_bytes){PQ_BYTES + key.digest, TR_BYTES}, head);
}
