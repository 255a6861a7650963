/* The generator. Each use replaces its key with SHAKE256 of the old one, so a later state tells
 * nothing of earlier output. */
#include "call.h"

enum { KEY_BYTES = 64, LEAST_ENTROPY_BYTES = 32 };
enum { SEEDING, DRAWING }; /* domain separators */

#define SEEDED (*(volatile uint32_t *)(PQ_BYTES + AT_SEEDED))

static void absorb_key(unsigned purpose)
{
    pq_cmd_absorb(0, PQ_SHAKE256, AT_GENERATOR_KEY, KEY_BYTES, false);
    pq_cmd_absorb_word(0, PQ_SHAKE256, purpose, 1);
}

pq_status pq_seed(pq_bytes entropy)
{
    REQUIRE(entropy.data && entropy.size >= LEAST_ENTROPY_BYTES, PQ_SEED_LENGTH);
    pq_make_ready();
    pq_begin();
    absorb_key(SEEDING);
    pq_absorb(PQ_SHAKE256, entropy);
    pq_cmd_squeeze(0, PQ_SHAKE256, AT_GENERATOR_KEY, KEY_BYTES);
    SEEDED = true;
    pq_status status = pq_finish(0, PQ_OK, 1, AT_FLOW);
    if (status != PQ_OK) /* a zeroize on the way may have left a key that has no entropy */
        SEEDED = false;
    return status;
}

bool pq_draw(size_t size)
{
    if (!SEEDED)
        return false;
    absorb_key(DRAWING);
    pq_cmd_squeeze(0, PQ_SHAKE256, AT_RANDOM, size);
    pq_cmd_squeeze(0, PQ_SHAKE256, AT_GENERATOR_KEY, KEY_BYTES);
    return true;
}
