/* The steps that qTESLA's operations have in common. */
#include "qtesla.h"

#include "stream.h"

const parameters pq_signature_sets[] = SIGNATURE_PARAMETERS;

enum { BLOCK_BYTES = 168, PIECE = 1536 }; /* whole candidates under every rule, and whole granules */

void pq_qtesla_start(pq_function function, unsigned domain, pq_address seed)
{
    /* bytepad(encode_string("") || encode_string(domain), rate): SP 800-185, Section 3.3 */
    pq_cmd_absorb_word(0, function, 0x010001 | (function == PQ_CSHAKE128 ? 168 : 136) << 8, 4);
    pq_cmd_absorb_word(0, function, 0x1001 | domain << 16, 4);
    pq_cmd_absorb(0, function, AT_ZEROS, 0, true);
    pq_cmd_absorb(0, function, seed, SEED_BYTES, false);
}

/* Two buffers take turns, so that the sponge fills one while the sieve empties the other. */
void pq_qtesla_sieve(const parameters *set, pq_slot first, unsigned slots, pq_rule rule,
                     unsigned size, bool anew)
{
    for (unsigned done = 0; done < size; done += PIECE, anew = false) {
        const pq_address bytes = AT_BULK + done % (2 * PIECE);
        const unsigned piece = size - done < PIECE ? size - done : PIECE;
        pq_cmd_squeeze(0, CSHAKE, bytes, piece);
        pq_cmd_sieve(0, RING, first, slots, bytes, piece, rule, set->mask_bits, anew, false);
    }
}

uint32_t pq_qtesla_expand(const parameters *set, pq_address seed)
{
    enum { USED = 160, BATCH = 8 }; /* each later call gives one block, of which this much counts */
    const unsigned slots = set->k * SLOTS;
    uint32_t flags = take_flags() & ~STATUS(MARKED);
    pq_qtesla_start(PQ_CSHAKE128, 0, seed);
    pq_qtesla_sieve(set, A(0), slots, PQ_RULE_UNIFORM, set->first_blocks * BLOCK_BYTES, true);
    for (unsigned domain = 1, turn = 0; !(flags & (STATUS(MARKED) | STATUS(ERROR))); turn ^= 1) {
        const pq_address bytes = AT_BULK + turn * PIECE;
        for (unsigned i = 0; i < BATCH; i++) {
            pq_qtesla_start(PQ_CSHAKE128, domain++, seed);
            pq_cmd_squeeze(0, PQ_CSHAKE128, bytes + i * USED, USED);
        }
        flags |= pq_wait();
        pq_cmd_sieve(0, RING, A(0), slots, bytes, BATCH * USED, PQ_RULE_UNIFORM, 0, false, false);
    }
    return (flags | take_flags()) & ~STATUS(MARKED);
}

void pq_qtesla_multiply(const parameters *set, pq_slot product, unsigned i)
{
    for (unsigned part = 0; part < SLOTS; part++)
        pq_cmd_dot(0, RING, product + part, A(i) + part, FACTOR + part, 1);
    pq_cmd_inverse_ntt(INVERSE, RING, product, product);
}

void pq_qtesla_absorb_rounded(const parameters *set, unsigned i, pq_slot a, pq_combine combine,
                              pq_slot b)
{
    const pq_address bytes = AT_BULK + i * set->n;
    times(SLOTS);
    pq_cmd_pack_centred(0, RING, a, b, combine, bytes, SHORT_BITS, set->d);
    pq_cmd_absorb(0, SHAKE, bytes, set->n, false);
}

void pq_qtesla_end_commitment(const parameters *set, pq_address key_hash)
{
    pq_cmd_absorb(0, SHAKE, AT_MESSAGE_HASH, DIGEST_BYTES, false);
    pq_cmd_absorb(0, SHAKE, key_hash, DIGEST_BYTES, false);
    pq_cmd_squeeze(0, SHAKE, AT_COMMITMENT_HASH, SEED_BYTES);
}

void pq_qtesla_choose(const parameters *set, pq_address hash)
{
    for (unsigned domain = 0; domain < 2; domain++) {
        pq_qtesla_start(PQ_CSHAKE128, domain, hash);
        pq_cmd_squeeze(0, PQ_CSHAKE128, AT_CHOICE + domain * BLOCK_BYTES, BLOCK_BYTES);
    }
    pq_cmd_sparse_choose(0, RING, AT_CHOICE);
}

void pq_qtesla_hash_message(const parameters *set, const pq_message *message)
{
    if (message->format == PQ_FORMAT_MU) {
        fetch_mu(AT_MESSAGE_HASH, message);
    } else {
        pq_absorb(SHAKE, message->data);
        pq_cmd_squeeze(0, SHAKE, AT_MESSAGE_HASH, DIGEST_BYTES);
    }
}

static pq_status begin_stream(const parameters *set, const pq_message *head)
{
    REQUIRE(head->format != PQ_FORMAT_MU, PQ_BAD_ARGUMENT);
    REQUIRE_MESSAGE(head);
    pq_make_ready();
    pq_begin();
    pq_absorb(SHAKE, head->data);
    return pq_open_stream(SHAKE);
}

pq_status pq_dsa_begin_signing(pq_scheme scheme, pq_bytes secret_key, const pq_message *head)
{
    FIND_SET(scheme);
    REQUIRE(secret_key.size == set->secret_key_bytes, PQ_SECRET_KEY_LENGTH);
    return begin_stream(set, head);
}

pq_status pq_dsa_begin_verifying(pq_scheme scheme, pq_bytes public_key, const pq_message *head)
{
    FIND_SET(scheme);
    REQUIRE(public_key.size == set->public_key_bytes, PQ_PUBLIC_KEY_LENGTH);
    return begin_stream(set, head);
}
