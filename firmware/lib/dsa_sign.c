/* ML-DSA signing: FIPS 204, Algorithm 7.
 *
 * An attempt is a commitment (lines 11 to 16) and a response (lines 17 to 28). Where there are
 * slots for two, the next attempt's commitment is queued around this one's response, and fills the
 * time that the response's long chain leaves. The response's checks are guarded: after one fails,
 * the engine drops the rest. That reveals which polynomial failed, as the standard's own early
 * rejection may; its chance does not depend on the key.
 */
#include "dsa.h"

enum {
    IN_FLIGHT = PQ_SLOTS >= 256 ? 2 : 1,
    MOST_ATTEMPTS = 1000, /* Appendix C allows a limit of 814 or more */
};

/* An expanded key is s1-hat, s2-hat, t0-hat and A-hat. */
#define KEY_SECRET_SLOTS(set) ((set)->l + 2 * (set)->k)
#define KEY_SLOTS(set) (KEY_SECRET_SLOTS(set) + (set)->k * (set)->l)

/* The work slots: c, c-hat, c s1 then c s2, y-hat, and y then w for each attempt in flight. */
enum { C_SLOT, C_HAT_SLOT, PRODUCT_SLOTS };
#define Y_HAT_SLOTS(set) (PRODUCT_SLOTS + (set)->l + (set)->k)
#define ATTEMPT_SLOTS(set) (Y_HAT_SLOTS(set) + (set)->l)
#define WORK_SLOTS(set) (ATTEMPT_SLOTS(set) + IN_FLIGHT * ((set)->l + (set)->k))

typedef struct {
    unsigned kappa;
    pq_slot y, w;
    pq_address hash; /* c-tilde */
} attempt;

static attempt numbered(const parameters *set, unsigned number)
{
    const unsigned place = number % IN_FLIGHT;
    const pq_slot y = ATTEMPT_SLOTS(set) + place * (set->l + set->k);
    return (attempt){number * set->l, y, y + set->l, AT_COMMITMENT_HASH + place * DIGEST_BYTES};
}

/* Algorithm 25 and the transforms, for the key's secret polynomials from `first` up to `end`. One
 * of s1 or s2 beyond eta sets OUT_OF_RANGE. */
static void expand_secrets(const parameters *set, pq_slot key, pq_address sk, unsigned first,
                           unsigned end)
{
    const unsigned small = set->l + set->k;
    pq_address bytes = sk + SK_S1 + first * PACKED_BYTES(set->eta_width);
    for (unsigned i = first; i < end; i++) {
        unsigned width = i < small ? set->eta_width : T0_WIDTH;
        pq_cmd_unpack_centred(0, RING, key + i, bytes, width, i < small ? log_eta(set) : T0_WIDTH - 1);
        pq_cmd_ntt(FORWARD, RING, key + i, key + i);
        bytes += PACKED_BYTES(width);
    }
}

/* Lines 6 and 7. */
static void derive_seeds(pq_key key, const pq_message *message, pq_address rnd)
{
    pq_dsa_represent(key.digest, message);
    pq_cmd_absorb(0, H, key.secret, SEED_BYTES, false);
    pq_cmd_absorb(0, H, rnd, SEED_BYTES, false);
    pq_cmd_absorb(0, H, AT_MU, DIGEST_BYTES, false);
    pq_cmd_squeeze(0, H, AT_PRIVATE_SEED, DIGEST_BYTES);
}

/* y by Algorithm 34, and its transform. */
static unsigned mask(const parameters *set, const attempt *at, unsigned sponge,
                     unsigned first_sponge)
{
    const pq_distribution range = set->log_gamma1 == 17 ? PQ_MASK_17 : PQ_MASK_19;
    const pq_slot y = at->y, y_hat = Y_HAT_SLOTS(set);
    for (unsigned j = 0, l = set->l; j < l; j++, sponge = next_sponge(sponge, first_sponge)) {
        pq_cmd_sample(sponge, y + j, range, H, AT_PRIVATE_SEED, 8, at->kappa + j, 2);
        pq_cmd_ntt(FORWARD, RING, y_hat + j, y + j);
    }
    return sponge;
}

/* Rows `first` up to `end` of A-hat y-hat. */
static void multiply_rows(const parameters *set, pq_slot key, const attempt *at, unsigned first,
                          unsigned end)
{
    const unsigned l = set->l;
    const pq_slot a = key + KEY_SECRET_SLOTS(set), w = at->w, y_hat = Y_HAT_SLOTS(set);
    for (unsigned i = first; i < end; i++)
        pq_cmd_dot(multiplier_for(i), RING, w + i, a + i * l, y_hat, l);
}

/* From w-hat to the challenge c. */
static void commit(const parameters *set, const attempt *at)
{
    const unsigned width = set->w1_width;
    const pq_rounding rounding = decomposition(set);
    pq_address w1 = AT_W1;
    for (pq_slot w = at->w, end = w + set->k; w < end; w++, w1 += PACKED_BYTES(width)) {
        pq_cmd_inverse_ntt(INVERSE, RING, w, w);
        pq_cmd_pack_high(0, RING, w, 0, PQ_COMBINE_A, rounding, w1, width);
    }
    pq_dsa_hash_commitment(set, at->hash);
    sample_challenge(set, 0, C_SLOT, at->hash);
}

/* For `count` polynomials: product = c * secret, and the check of `base` plus or minus it. */
static void check_products(unsigned guard, pq_slot product, pq_slot secret, pq_slot base,
                           unsigned count, pq_combine combine, pq_rounding rounding, uint32_t bound)
{
    for (pq_slot end = product + count; product < end; product++, secret++, base++) {
        pq_cmd_dot(guard + multiplier_for(product), RING, product, secret, C_HAT_SLOT, 1);
        pq_cmd_inverse_ntt(guard + INVERSE, RING, product, product);
        pq_cmd_check_norm(guard, RING, base, product, combine, rounding, bound);
    }
}

/* Lines 18 to 23. r0 fails more often than z, so it goes first. */
static void respond(const parameters *set, pq_slot key, const attempt *at)
{
    const unsigned l = set->l;
    check_products(PQ_GUARDED, PRODUCT_SLOTS + l, key + l, at->w, set->k, PQ_COMBINE_DIFFERENCE,
                   decomposition(set), set->gamma2 - set->beta);
    check_products(PQ_GUARDED, PRODUCT_SLOTS, key, at->y, l, PQ_COMBINE_SUM, PQ_ROUND_CENTRE,
                   (1u << set->log_gamma1) - set->beta);
    pq_cmd_mark(0);
}

/* Lines 25 to 28 and Algorithm 26, for an attempt whose z and r0 have passed. */
static void encode(const parameters *set, pq_slot key, const attempt *at, pq_address signature)
{
    const unsigned k = set->k, l = set->l, width = z_width(set);
    const pq_address hints = signature + set->signature_bytes - set->omega - k;
    const pq_slot cs2 = PRODUCT_SLOTS + l, t0 = key + l + k;

    /* w - c s2 has the high bits of w, since r0 passed; so w can make way for c t0. */
    for (unsigned i = 0; i < k; i++) {
        pq_cmd_subtract(multiplier_for(i), RING, cs2 + i, at->w + i, cs2 + i);
        pq_cmd_dot(multiplier_for(i), RING, at->w + i, t0 + i, C_HAT_SLOT, 1);
        pq_cmd_inverse_ntt(INVERSE, RING, at->w + i, at->w + i);
    }
    pq_address z = signature + set->commitment_bytes;
    for (unsigned j = 0; j < l; j++, z += PACKED_BYTES(width))
        pq_cmd_pack_low(0, RING, at->y + j, PRODUCT_SLOTS + j, PQ_COMBINE_SUM, PQ_ROUND_CENTRE, z,
                        width, set->log_gamma1);
    pq_cmd_copy(0, signature, at->hash, set->commitment_bytes);
    pq_cmd_clear(0, hints, set->omega);
    for (unsigned i = 0; i < k; i++)
        pq_cmd_check_norm(0, RING, at->w + i, 0, PQ_COMBINE_A, PQ_ROUND_CENTRE, set->gamma2);
    for (unsigned i = 0; i < k; i++) {
        pq_cmd_add(multiplier_for(i), RING, at->w + i, at->w + i, cs2 + i);
        pq_cmd_make_hints(0, RING, at->w + i, cs2 + i, decomposition(set), hints, set->omega, i);
    }
    pq_cmd_mark(0);
}

/* Waits for the MARK, and returns the flags raised since the last one. */
static uint32_t verdict(void)
{
    uint32_t status;
    do
        status = pq_engine_status_read();
    while (!(status & (STATUS(MARKED) | STATUS(ERROR))));
    return status & (STATUS(REJECTED) | STATUS(OUT_OF_RANGE) | STATUS(ERROR));
}

static void clear_verdict(void)
{
    pq_engine_control_write(CONTROL(CLEAR_FLAGS));
}

/* The rejection loop, once attempt 0's rows have been multiplied. */
static pq_status sign(const parameters *set, pq_slot key, pq_address signature, pq_slot secret_slots)
{
    attempt now = numbered(set, 0);
    commit(set, &now);
    for (unsigned number = 1;; number++) {
        const attempt next = numbered(set, number);
        const unsigned early_rows = IN_FLIGHT > 1 ? PQ_MULTIPLIERS : 0;
        if (IN_FLIGHT > 1)
            mask(set, &next, next_sponge(0, 1), 1); /* sponge 0 is still hashing w1 */
        pq_cmd_ntt(FORWARD, RING, C_HAT_SLOT, C_SLOT);
        multiply_rows(set, key, &next, 0, early_rows);
        respond(set, key, &now);
        if (IN_FLIGHT > 1) {
            multiply_rows(set, key, &next, early_rows, set->k);
            commit(set, &next);
        }

        uint32_t faults = verdict();
        if (!faults) {
            clear_verdict();
            encode(set, key, &now, signature);
            faults = verdict();
        }
        if (faults != STATUS(REJECTED) || number == MOST_ATTEMPTS) {
            pq_status cause = faults == STATUS(REJECTED) ? PQ_SIGNING_FAILED : PQ_SECRET_KEY_RANGE;
            return pq_finish(STATUS(REJECTED) | STATUS(OUT_OF_RANGE), cause, secret_slots,
                             AT_W1 + set->k * PACKED_BYTES(set->w1_width));
        }
        clear_verdict();

        if (IN_FLIGHT == 1) {
            mask(set, &next, 0, 0);
            multiply_rows(set, key, &next, 0, set->k);
            commit(set, &next);
        }
        now = next;
    }
}

pq_status pq_dsa_sign(pq_scheme scheme, uint8_t *signature, pq_bytes secret_key,
                      const pq_message *message, pq_bytes coins)
{
    const parameters *set = begin(scheme);
    const pq_slot key = WORK_SLOTS(set), a = key + KEY_SECRET_SLOTS(set);
    const pq_address sk = pq_input(secret_key, set->secret_key_bytes, PQ_SECRET_KEY_LENGTH);
    pq_dsa_check_message(message);
    const pq_address sigma = pq_output(0, signature, set->signature_bytes);
    const pq_address rnd = pq_coins(coins, SEED_BYTES, PQ_COINS_LENGTH);
    if (!pq_may_start(key + KEY_SLOTS(set)))
        return pq_refuse();

    const attempt first = numbered(set, 0);
    derive_seeds((pq_key){key, sk + SK_TR, sk + SK_K}, message, rnd);
    unsigned sponge = pq_dsa_sample_row(set, a, sk, 0, next_sponge(0, 1), 0);
    expand_secrets(set, key, sk, 0, set->l);
    sponge = mask(set, &first, sponge, 0);
    for (unsigned i = 1; i < set->k; i++) {
        sponge = pq_dsa_sample_row(set, a + i * set->l, sk, i, sponge, 0);
        if (i == 2)
            expand_secrets(set, key, sk, set->l, KEY_SECRET_SLOTS(set));
    }
    multiply_rows(set, key, &first, 0, set->k);
    return sign(set, key, sigma, a);
}

pq_status pq_dsa_sign_prepared(pq_scheme scheme, uint8_t *signature, const pq_handle *secret_key,
                               const pq_message *message, pq_bytes coins)
{
    const parameters *set = begin(scheme);
    const pq_key key = pq_find(secret_key, scheme, SECRET_KEY);
    pq_dsa_check_message(message);
    const pq_address sigma = pq_output(0, signature, set->signature_bytes);
    const pq_address rnd = pq_coins(coins, SEED_BYTES, PQ_COINS_LENGTH);
    if (!pq_may_start(WORK_SLOTS(set)))
        return pq_refuse();

    const attempt first = numbered(set, 0);
    derive_seeds(key, message, rnd);
    mask(set, &first, 0, 0);
    multiply_rows(set, key.slots, &first, 0, set->k);
    return sign(set, key.slots, sigma, WORK_SLOTS(set));
}

pq_status pq_dsa_prepare_secret(pq_scheme scheme, pq_handle *handle, pq_bytes secret_key)
{
    const parameters *set = begin(scheme);
    const pq_address sk = pq_input(secret_key, set->secret_key_bytes, PQ_SECRET_KEY_LENGTH);
    pq_key key;
    if (!pq_reserve(&key, scheme, SECRET_KEY, KEY_SLOTS(set), sk, secret_key.size))
        return pq_refuse();

    const pq_slot a = key.slots + KEY_SECRET_SLOTS(set);
    expand_secrets(set, key.slots, sk, 0, KEY_SECRET_SLOTS(set));
    for (unsigned i = 0, sponge = next_sponge(0, 1); i < set->k; i++)
        sponge = pq_dsa_sample_row(set, a + i * set->l, sk, i, sponge, 0);
    pq_cmd_copy(0, key.digest, sk + SK_TR, DIGEST_BYTES);
    pq_cmd_copy(0, key.secret, sk + SK_K, SEED_BYTES);
    return pq_keep(handle, STATUS(OUT_OF_RANGE), PQ_SECRET_KEY_RANGE, AT_FLOW);
}
